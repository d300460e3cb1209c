"""Deleting rtk's own saves, by age and by size. Nothing else in the trash is touched."""

from __future__ import annotations

import contextlib
import os
import stat
import time

from rtk.core.config import user_file
from rtk.core.files import Locked
from rtk.safety import clock, records, sealed, stores
from rtk.safety.save import trash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from rtk.core.config import Config
    from rtk.safety.change import Change
    from rtk.safety.records import Record
    from rtk.safety.save.checkpoint.database import Database
    from rtk.safety.save.journal import Entry, Journal

_EVERY_SECONDS = 3600
_FILLED = 0.9  # of the limit after pruning, so that not every save has to prune
_HUGE = 0.25  # of the limit


def prune_when_due(journal: Journal, config: Config) -> None:
    """After a save. Sizes are added up as saves are made, since measuring them all is slow."""
    with contextlib.suppress(OSError):
        with open(_tally(journal.store), "a") as tally:
            tally.write(f"{disk_use(journal.saved) + journal.measured + 4096}\n")
        if _is_due(journal.store, config, os.environ):
            Pruning(journal.store, stores.existing(journal.cwd), config, os.environ).run()


def from_hook(config: Config, env: Mapping[str, str], in_background: bool) -> None:
    """From a hook, which starts no git and trusts no record that a sandboxed command could have written."""
    store = stores.main(env)
    with contextlib.suppress(OSError):
        if _is_due(store, config, env):
            import threading

            pruning = Pruning(store, [store], config, env, may_start_git=False)
            threading.Thread(target=pruning.run, daemon=True).start() if in_background else pruning.run()


def expire_stray_saves(cwd: str, config: Config, env: Mapping[str, str]) -> None:
    """Those outside the main store. A sandboxed command could have written them, so only their dates are read."""
    if _has_doubtful_limits(config, env):
        return
    from rtk.safety.save.copies import delete  # shutil is slow to import

    oldest = _expired_before(config, env)
    for store in stores.existing(cwd, env):
        if store == stores.main(env) or os.path.realpath(store) != os.path.realpath(f"{store}/../..") + "/undo/v1":
            continue
        for name in os.listdir(store):
            with contextlib.suppress(OSError):
                if name.endswith((".jsonl", ".d")) and os.lstat(f"{store}/{name}").st_mtime < oldest:
                    delete(f"{store}/{name}")


def _expired_before(config: Config, env: Mapping[str, str]) -> float:
    return clock.expired_before(config.number("safety.keep_days") * 86400, env)


def _in_checkpoints(env: Mapping[str, str]) -> int:
    """Without the links to git's objects, which only a pruning takes the time to count."""
    folder = stores.checkpoints(env)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return disk_use(f"{folder}/{name}" for name in names if not name.endswith(".objects"))


def _has_doubtful_limits(config: Config, env: Mapping[str, str]) -> bool:
    """With an error in the config file, the limits may be higher than they seem."""
    return any(user_file(env) in problem or "keep_" in problem.lower() for problem in config.problems)


def _tally(store: str) -> str:
    return f"{os.path.dirname(store)}/sizes-v1"


def _numbers(path: str) -> int:
    try:
        with open(path) as file:
            return sum(int(word) for word in file.read().split() if word.isdigit())
    except FileNotFoundError:
        return 0


def _is_due(store: str, config: Config, env: Mapping[str, str]) -> bool:
    """The stamp holds the total of the last pruning, which may have had to leave more than the limit."""
    if _has_doubtful_limits(config, env):
        return False
    stamp, limit = f"{store}/pruned", config.number("safety.keep_mb") << 20
    total = _numbers(_tally(store)) + _in_checkpoints(env)
    first = not os.path.exists(stamp)
    recent = not first and abs(time.time() - os.path.getmtime(stamp)) < _EVERY_SECONDS
    if recent and total <= max(limit, _numbers(stamp) + limit // 100):
        return False
    os.makedirs(store, 0o700, exist_ok=True)
    with open(stamp, "w") as file:
        file.write(str(total))
    if first:
        _expired_before(config, env)  # so that a later jump of the clock shows
    return not first or total > limit


def disk_use(paths: Iterable[str]) -> int:
    """In blocks, so that a sparse file counts as little as it takes."""
    total, todo = 0, list(paths)
    while todo:
        with contextlib.suppress(OSError):
            facts = os.lstat(path := todo.pop())
            total += facts.st_blocks * 512
            if stat.S_ISDIR(facts.st_mode):
                todo += [f"{path}/{name}" for name in os.listdir(path)]
    return total


class _Save:
    """All that one call has in the stores."""

    def __init__(self) -> None:
        self.record: Record | None = None
        self.time, self.size = 0.0, 0
        self.order = 0.0  # which no clock confuses
        self.is_outside = False  # it only keeps what changed between calls


class Pruning:
    """The newest save stays whatever its size. Huge ones go first, then changes between calls, and then the oldest."""

    def __init__(
        self, home: str, places: list[str], config: Config, env: Mapping[str, str], may_start_git: bool = True
    ) -> None:
        self._home, self._places, self._env, self._may_start_git = home, places, env, may_start_git
        self._limit = config.number("safety.keep_mb") << 20
        self._oldest = _expired_before(config, env)

    def run(self) -> None:
        import sqlite3

        from rtk.safety.save.checkpoint import gaps, retention

        with contextlib.suppress(OSError, sqlite3.Error), contextlib.ExitStack() as stack:
            databases = [stack.enter_context(contextlib.closing(each)) for each in self._databases()]
            stores.delete_damaged(self._oldest, self._env)
            gaps.expire(self._oldest, self._env)
            saves = self._saves(databases)
            self._delete({key for key, save in saves.items() if save.time < self._oldest}, saves, databases)
            for database in filter(retention.has_retired_objects, databases):
                database.forget(())
            if self._total(saves) > self._limit:
                self._shrink(saves, databases)
            with open(_tally(self._home), "w") as tally, open(f"{self._home}/pruned", "w") as stamp:
                total = self._total(saves)
                tally.write(f"{total - _in_checkpoints(self._env)}\n")
                stamp.write(str(total))

    def _databases(self) -> list[Database]:
        """Those of projects that are in use, the latest first. The others are deleted."""
        import sqlite3

        from rtk.safety.save.checkpoint.database import Database

        found = []
        for name in stores.checkpoint_names(self._env) if os.access(stores.checkpoints(self._env), os.W_OK) else ():
            try:
                database = Database(name, self._env)
                used = max((call.started for call in database.calls()), default=os.path.getmtime(database.file))
            except sqlite3.OperationalError:  # busy, or being made just now
                continue
            except sqlite3.DatabaseError:
                stores.set_aside(name, self._env)
                continue
            if used < self._oldest:
                database.close()
                stores.delete_checkpoints(name, self._env)
            else:
                found.append((used, database))
        return [database for _, database in sorted(found, key=lambda pair: -pair[0])]

    def _saves(self, databases: list[Database]) -> dict[str, _Save]:
        saves: dict[str, _Save] = {}
        for record in records.every(self._places):
            save = saves[record.key] = _Save()
            save.record, save.time, save.order = record, record.time, record.order
        for database in databases:
            for call in database.calls():
                save = saves.setdefault(call.key, _Save())
                save.time = max(save.time, call.ended or call.started)
                save.order, save.is_outside = max(save.order, call.order), call.kind == "outside"
        return saves

    def _total(self, saves: dict[str, _Save]) -> int:
        in_records = sum(self.size(save.record) for save in saves.values() if save.record)
        return in_records + _in_checkpoints(self._env) + sum(map(self._in_objects, stores.checkpoint_names(self._env)))

    def _in_objects(self, name: str) -> int:
        from rtk.safety.save.checkpoint.objects import HeldObjects, own_bytes

        return sum(map(own_bytes, HeldObjects(stores.held_objects(name, self._env)).folders()))

    def _shrink(self, saves: dict[str, _Save], databases: list[Database]) -> None:
        from rtk.safety.save.checkpoint import retention

        copies = 0  # of the projects as they are
        for save in saves.values():
            save.size = self.size(save.record) if save.record else 0
        for database in databases:
            database.forget(())
            history = retention.sizes(database)
            own = max(0, disk_use([database.file]) + self._in_objects(database.name) - sum(history.values()))
            if copies + own > self._limit / 2 and database is not databases[0]:
                retention.release_files(database)
                database.forget(())
            else:
                copies += own
            for key in history.keys() & saves.keys():
                saves[key].size += history[key]
        by_age = sorted((key for key in saves if saves[key].size), key=lambda key: saves[key].order)
        by_age.sort(key=lambda key: not saves[key].is_outside)
        newest = saves[by_age.pop()].size if by_age else 0
        excess = sum(saves[key].size for key in by_age) - max(self._limit * _FILLED - copies - newest, self._limit / 10)
        dropped = set()
        for key in sorted(by_age, key=lambda key: saves[key].size < self._limit * _HUGE):
            if excess > 0:
                dropped.add(key)
                excess -= saves[key].size
        self._delete(dropped, saves, databases)

    def _delete(self, keys: set[str], saves: dict[str, _Save], databases: list[Database]) -> None:
        for database in databases:
            if any(call.key in keys for call in database.calls()):
                database.forget(keys)
        for key in keys:
            if (record := saves[key].record) is None or self.discard(record):
                del saves[key]

    def _own_saves(self, record: Record) -> list[Change]:
        """Those in the trash. A record in a project may have come with it, so it cannot point at just any file."""
        places = (trash.folder(self._env), f"{trash.folder(self._env)}/files")
        named = (change for change in record.changes if change.is_saved and change.mtime is not None)
        return [change for change in named if os.path.dirname(change.kept) in places and trash.is_present(change)]

    def _folders(self, record: Record) -> set[str]:
        files = [change.kept for change in record.all_changes if change.is_saved]
        files += [entry[key] for entry in record.entries for key in ("saved", "index") if key in entry]
        named = {os.path.dirname(file) for file in files}
        own = {folder for folder in named if os.path.realpath(folder).endswith(f"/{record.key}.d")}
        own |= {f"{store}/{record.key}.d" for store in [*self._places, sealed.folder(self._env)]}
        return {trash.located(folder) for folder in own}

    def size(self, record: Record) -> int:
        if record.size is None:
            in_trash = [change.kept for change in self._own_saves(record)]
            record.size = disk_use([*in_trash, *self._folders(record), *record.files])
        return record.size

    def discard(self, record: Record) -> bool:
        """False if something is left, as where the store is read-only."""
        in_git = [entry for entry in record.entries if "ref" in entry or "stash" in entry]
        try:
            with Locked(record.files[0]):  # not while it is being undone
                self._delete_files(records.Record(record.key, record.files), in_git)
        except OSError:
            return not any(map(os.path.exists, record.files))
        return True

    def _delete_files(self, record: Record, in_git: list[Entry]) -> None:
        from rtk.safety.save.copies import delete  # shutil is slow to import

        for change in self._own_saves(record):
            delete(change.kept)
            if change.trash_note:
                trash.drop_stale_note(change, self._env)
        for path in self._folders(record):
            delete(path)
        if in_git and not self._may_start_git:
            raise PermissionError("the record stays until git can be started")
        for entry in in_git:
            _release_commits(entry)
        for path in record.files:
            delete(path)


def _release_commits(entry: Entry) -> None:
    """A stash entry, and the ref under `refs/rtk` that the first release made."""
    from rtk.safety.save.git import stashes
    from rtk.safety.save.git.repository import Repository

    git_dir = entry["git_dir"]
    if not os.path.isdir(git_dir):  # the refs of a linked worktree outlive it
        git_dir = git_dir.rpartition("/worktrees/")[0]
    if os.path.isdir(git_dir):
        repository = Repository(entry["root"] if os.path.isdir(entry["root"]) else "", git_dir)
        stashes.withdraw(repository, entry.get("stash", ""))
        if entry.get("ref", "").startswith("refs/rtk/"):
            repository.ask("update-ref", "-d", entry["ref"], check=False)
