"""`python -m tests.history.simulation SEED STEPS`: two agents and a user change the current folder at random.

Each has files of their own, and one line in each shared file. So a model of who wrote what gives the exact bytes that
any undo must leave. Hooks, undos and redos are killed at random steps, and then have to have lost nothing.
"""

import copy
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rtk.safety.save.checkpoint import recorder
from tests.calls import FileEdit, ShellCall, prompt
from tests.history.helpers import QUICK, rows, rtk
from tests.safety.forked import die_at

AGENTS = ["one", "two"]
ACTORS = [*AGENTS, "user"]
SHARED = {"shared.txt": b"\n", "docs/dos.txt": b"\r\n"}
NAMES = ["a", "sp ace", "café", "deep/er/b"]
_TICK = 0.03  # seconds; past the granularity of file dates


class Work:
    """What one actor has made: their line in each shared file, their own files, and their branch."""

    def __init__(self, actor):
        self.lines = dict.fromkeys(SHARED, f"{actor} 0")
        self.files = {f"{actor}/a": (0o644, b"first\n")}
        self.commit = ""


def expected(world):
    found = {path: file for work in world.values() for path, file in work.files.items()}
    for path, end in SHARED.items():
        lines = [
            line
            for actor in ACTORS
            for line in (world[actor].lines[path], *(f"{actor} is above {n}" for n in range(7)))
        ]
        found[path] = (0o644, end.join(map(str.encode, lines)))
    return found, {actor: work.commit for actor, work in world.items() if work.commit}


def actual():
    paths = [path for path in Path().rglob("*") if path.parts[0] != ".git" and path.is_file()]
    files = {str(path): (path.stat().st_mode & 0o777, path.read_bytes()) for path in paths}
    return files, {path.name: path.read_text() for path in Path(".git/refs/heads").iterdir() if path.name != "main"}


def killed(action, step):
    """Runs the action in a fork, and says whether it died at that step."""
    recorder.Project.at(os.getcwd(), os.environ, False).close()  # a connection must not cross a fork
    if not (pid := os.fork()):
        status = 1
        try:
            os.setsid()
            die_at(step)
            action()
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    for lock in Path(".git").glob("**/*.lock"):  # a killed git leaves these, with or without rtk
        lock.unlink()
    return bool(status)


class Simulation:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.world = {actor: Work(actor) for actor in ACTORS}
        self.points = []  # an entry's ID, its agent, and the world before it
        self.story = [f"seed {seed}"]
        self.number = 0
        for path, (_, data) in expected(self.world)[0].items():
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_bytes(data)
        subprocess.run("git init -q -b main; git add .; git commit -qm first", shell=True, check=True)
        for agent in AGENTS:
            self.prompt(agent)

    def check(self, world, branches_too=True):
        (files, branches), (wanted, wanted_branches) = actual(), expected(world)
        wrong = {
            path: (files.get(path), wanted.get(path)) for path in files | wanted if files.get(path) != wanted.get(path)
        }
        assert not wrong, f"found and expected: {wrong}"
        assert branches == wanted_branches or not branches_too, f"found {branches}, and expected {wanted_branches}"

    def step(self):
        self.number += 1
        agent = self.chance.choice(AGENTS)
        actions = {self.prompt: 2, self.edit: 5, self.shell: 6, self.save: 3, self.go_back: 3, self.compare: 1}
        self.chance.choices(list(actions), list(actions.values()))[0](agent)
        self.check(self.world)

    def mark(self, agent, before):
        key = next(row["id"] for row in rows("-n", "5") if row["session"] == agent)
        if key not in [point[0] for point in self.points]:
            self.points.append((key, agent, before))
            self.story[-1] += f"  [{key}]"

    def prompt(self, agent):
        self.story.append(f"{agent}: prompt")
        prompt(f"Task {self.number}", session=agent)
        self.mark(agent, copy.deepcopy(self.world))

    def new_content(self, actor, shared=0.5):
        """Changes the model, and gives the path and its bytes."""
        work = self.world[actor]
        if self.chance.random() < shared:
            path = self.chance.choice(list(SHARED))
            work.lines[path] = f"{actor} {self.number}"
        else:
            path = f"{actor}/{self.chance.choice(NAMES)}"
            data = self.chance.choice([b"text %d\n", b"no end %d", b"\0binary %d"]) % self.number
            work.files[path] = (work.files.get(path, (0o644,))[0], data)
        return path, expected(self.world)[0][path][1]

    def save(self, _, shared=0.5):
        path, data = self.new_content("user", shared)
        self.story.append(f"user: saves {path}")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)
        time.sleep(_TICK)

    def edit(self, agent):
        before = copy.deepcopy(self.world)
        path, data = self.new_content(agent)
        self.story.append(f"{agent}: edits {path}")
        if self.chance.random() < 0.2:
            self.story.append("  after a hook that was killed, and whose edit never came")
            killed(lambda: FileEdit(path, session=agent), self.chance.randrange(40))
        FileEdit(path, session=agent).apply(data)
        self.mark(agent, before)

    def command(self, agent):
        """Changes the model, and gives the command that does the same."""
        work = self.world[agent]
        kind = self.chance.choice(["sed", "sed", "rm", "mv", "chmod", "append", "commit"] if work.files else ["sed"])
        if kind == "commit":
            return f"git branch -f {agent} $(git commit-tree -m {self.number} -p main 'main^{{tree}}')"
        if kind == "sed":
            path = self.chance.choice(list(SHARED))
            old, work.lines[path] = work.lines[path], f"{agent} {self.number}"
            return f"sed -i 's/^{old}/{work.lines[path]}/' {path}"
        path = self.chance.choice(sorted(work.files))
        mode, data = work.files.pop(path)
        if kind == "mv":
            work.files[target := f"{agent}/moved-{self.number}"] = mode, data
            return f"mv {shlex.quote(path)} {target}"
        if kind == "chmod":
            work.files[path] = mode ^ 0o111, data
            return f"chmod {mode ^ 0o111:o} {shlex.quote(path)}"
        if kind == "append":
            work.files[path] = mode, data + b"more\n"
            return f"echo {shlex.quote(f'echo more >> {shlex.quote(path)}')} | sh"
        return f"rm {shlex.quote(path)}"

    def shell(self, agent):
        work = copy.deepcopy(self.world[agent])
        command = self.command(agent)
        result, self.world[agent] = self.world[agent], work
        call = ShellCall(command, agent, **QUICK)
        if self.chance.random() < 0.3:
            self.story.append(f"while a call of {agent} waits for approval,")
            time.sleep(_TICK)
            if self.chance.random() < 0.5:
                self.edit(AGENTS[agent == AGENTS[0]])
            else:
                self.save(agent, shared=0)  # only the resident can tell a save from the call's change to the same file
        before = copy.deepcopy(self.world)
        self.world[agent] = result
        self.story.append(f"{agent}: {command}")
        call.run()
        assert call.status == 0, call.output
        if self.chance.random() < 0.2 and killed(call.end, step := self.chance.randrange(80)):
            self.story[-1] += f"  (its hook was killed at step {step})"
            ShellCall("true", agent, **QUICK).run().end()
        else:
            call.end()
        self.world[agent].commit = actual()[1].get(agent, "")
        self.mark(agent, before)

    def type_in(self, agent, *args):
        """One that is killed is typed again, which has to finish it or find it done. A second redo would go further."""
        self.story.append(f"{agent}: rtk {' '.join(args)}")
        step = self.chance.randrange(300)
        if self.chance.random() < 0.6:
            done = rtk(*args, by=agent, status=None)
        elif killed(lambda: rtk(*args, by=agent, status=None), step):
            self.story[-1] += f"  (killed at step {step})"
            if args == ("redo",) and next(row for row in rows() if "--to" in row["text"])["undone"]:
                return
            done = rtk(*args, by=agent, status=None)
        else:
            return
        self.story += [f"    {line}" for line in done.output.splitlines()]

    def go_back(self, _):
        key, agent, then = self.chance.choice(self.points)
        everyone = self.chance.random() < 0.25
        target = copy.deepcopy(then if everyone else self.world | {agent: then[agent]})
        if expected(target) == expected(self.world):
            return
        self.type_in(agent, "undo", "--to", key, *["--others"] * everyone)
        self.check(target)
        if everyone or self.chance.random() < 0.7:
            self.type_in(agent, "redo")
        else:
            self.world = target

    def compare(self, _):
        """The diff from a point to now, applied in reverse to a copy, gives the files of then."""
        key, _, then = self.chance.choice(self.points)
        self.story.append(f"user: rtk show --from {key}")
        patch = rtk("show", "--from", key).stdout_bytes
        project = os.getcwd()
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["cp", "-a", ".", scratch], check=True)
            os.chdir(scratch)
            subprocess.run(["git", "apply", "-R", "--allow-empty", "--whitespace=nowarn"], input=patch, check=True)
            self.check(then, branches_too=False)
            os.chdir(project)


if __name__ == "__main__":
    os.umask(0o022)
    simulation = Simulation(sys.argv[1])
    try:
        for _ in range(int(sys.argv[2])):
            simulation.step()
    finally:
        print("\n".join(simulation.story))
