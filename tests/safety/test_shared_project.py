"""Agents, a user and a server change one project at random. Each writes its own words, so all can be told apart."""

import itertools
import os
import random
import sqlite3
from pathlib import Path

import pytest

from tests.calls import edit, prompt
from tests.safety.calls import Call, call, tick, undo
from tests.safety.helpers import tree
from tests.safety.undoing import redo, server, sql, typed_by
from tests.support import ok

pytestmark = [pytest.mark.needs("git"), pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1 2").split())]
FILES = ["a.txt", "src/b.txt", "data/c.txt"]  # the last is ignored
SLOTS = [(name, line) for name in FILES for line in (1, 5, 9)]  # far enough apart to merge


@pytest.fixture(autouse=True)
def repository(project):
    ok(f"""git init -q; mkdir src data; seq -f 'line%g.' 0 10 | tee {" ".join(FILES)}; echo 0 > routes.json
        printf 'data/\\napp.db*\\nroutes.json\\n' > .gitignore; git add .; git commit -qm first""")


def words():
    return {(name, line): Path(name).read_text().split("\n")[line] for name, line in SLOTS}


def save(slot, word):
    Path(slot[0]).write_text(Path(slot[0]).read_text().replace(words()[slot], word))


def replacing(slot, word):
    """A call whose text does not tell what it writes."""
    Path("../script").write_text(f"sed -i '{slot[1] + 1}c {word}' {slot[0]}")
    return "sh ../script"


def rows():
    database = sqlite3.connect("app.db")
    found = {x for (x,) in database.execute("select x from t")}
    database.close()
    return found


def test_after_status_0_the_calls_changes_are_gone_and_nobody_elses(seed, monkeypatch):
    rng, numbers = random.Random(seed), itertools.count(100)
    monkeypatch.setattr("rtk.safety.save.checkpoint.pace._PAUSE", 0)
    standing = []  # each call's key, place, and what was there before and after it; a key of None was not saved

    def world():
        return words() | {"rows": rows(), "routes": Path("routes.json").read_text()}

    def agent_changes():
        slot, word, before, kind = rng.choice(SLOTS), f"agent{next(numbers)}.", world(), rng.random()
        if kind < 0.25:
            slot, done = "rows", call(sql(f"delete from t where x = {rng.choice(sorted(before['rows']))}"))
        elif kind < 0.4:
            with monkeypatch.context() as patch:
                patch.setattr("rtk.safety.save.checkpoint.pace.PATIENCE", 0)
                call(replacing(slot, word))
            return standing.append((None, slot, before[slot], word))
        else:
            done = Call(replacing(slot, word))
            if rng.random() < 0.4:  # while the call waits for approval
                save(rng.choice([each for each in SLOTS if each[0] != slot[0]]), f"user{next(numbers)}.")
                tick()
            done.run().end()
        return standing.append((done.key, slot, before[slot], world()[slot]))

    def take_back():
        is_bare = rng.random() < 0.5 or not any(key for key, *_ in standing)
        key, slot, old, new = entry = standing[-1] if is_bare else rng.choice([each for each in standing if each[0]])
        before = world()
        said = undo(*([] if is_bare else [key]), status=None)
        can_be_done = key is not None and before[slot] in (new, old)
        assert ("Error" not in said) == can_be_done, said
        assert world() == (before | {slot: old} if can_be_done else before), said
        assert ask("sorted(x for (x,) in db.execute('select x from t'))") == str(sorted(rows()))
        if can_be_done:
            standing.remove(entry)

    with server() as ask:
        ask("(db := sqlite3.connect('app.db', isolation_level=None))")
        ask("db.executescript('pragma journal_mode=wal; create table t(x)')")
        ask("db.executemany('insert into t values (?)', zip(range(50)))")
        for _ in range(30):
            turn = rng.random()
            if turn < 0.4 or not standing:
                agent_changes()
            elif turn < 0.55:
                save(rng.choice(SLOTS), f"user{next(numbers)}.")
            elif turn < 0.6:
                ask(f"db.execute('insert into t values ({next(numbers)})')")
            elif turn < 0.7:
                ask(f"open('routes.json', 'w').write('{next(numbers)}')")
            else:
                take_back()


def test_going_back_to_any_point_and_forward_again(seed):
    rng = random.Random(seed)
    slots = rng.sample(SLOTS, len(SLOTS))
    owned = {"one": slots[:3], "two": slots[3:6], "user": slots[6:]}
    points = []  # an agent, the ID of its call, and the words and all files before that
    for number in range(24):
        who = rng.choice(list(owned))
        slot, word, before = rng.choice(owned[who]), f"{who}{number}.", (words(), tree(".", skip=[".git"]))
        if who == "user":
            save(slot, word)
        elif rng.random() < 0.5:
            prompt(f"Write {word}", session=who)
            edit(slot[0], words()[slot], word, session=who)
        else:
            command = f"{replacing(slot, word)}; rm -rf {who}; mkdir {who}; echo {word} > {who}/{number}"
            points.append((who, call(command, session=who, guarded=rng.choice(["", "rm"])).key, *before))
    end, end_words = tree(".", skip=[".git"]), words()
    for who, key, then, files in rng.sample(points, min(4, len(points))):
        with typed_by(who):
            undo("--to", key)
            assert words() == end_words | {slot: then[slot] for slot in owned[who]}
            own_files = [
                {name: each for name, each in side.items() if who in name} for side in (tree(".", [".git"]), files)
            ]
            assert own_files[0] == own_files[1]
            redo()
        assert tree(".", skip=[".git"]) == end
        undo("--to", key, "--others")
        assert tree(".", skip=[".git"]) == files
        redo()
        assert tree(".", skip=[".git"]) == end
