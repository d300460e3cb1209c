"""What crash capture costs a whole call on the default route: both hooks, the prelude and the command.

    python bench/crashes.py [ROUNDS]      with the Python that rtk is installed in; needs gcc, gdb and make

Calls with `gdb.mode` inject and off alternate, in a scratch HOME. A second set with it off shows the noise.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stand_in import Agent

SOURCE = "#include <unistd.h>\nint main(int argc, char **argv) { return argc > 1 ? *(int *)0 : fork() < 0; }\n"
MODES = {"off": "off", "again": "off", "inject": "inject"}


def milliseconds(agent, command, says):
    start = time.perf_counter()
    call = agent.call(command)
    took = (time.perf_counter() - start) * 1000
    assert says in call.seen and (says or call.status == 0), f"{command}: {call.seen}"
    return took


def compare(agents, command, rounds, says=""):
    times = {name: [] for name in agents}
    for number in range(rounds + 2):
        order = list(agents)[number % 3 :] + list(agents)[: number % 3]
        for name in order:
            times[name].append(milliseconds(agents[name], command, says if name == "inject" else "Segm" * bool(says)))
    off, again, inject = (statistics.median(times[name][2:]) for name in MODES)
    print(f"{command:22}{off:8.1f}{inject:8.1f}{inject - off:+8.1f}{again - off:+8.1f}")


def main(rounds):
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        for number in range(100):
            (project / f"src/part{number}").mkdir(parents=True)
        (project / "Makefile").write_text("test:\n\t@./app\n")
        subprocess.run(["gcc", "-g", "-w", "-xc", "-", "-o", project / "app"], input=SOURCE, text=True, check=True)
        env = {"HOME": home, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
        subprocess.run(["rtk", "init", "--claude"], env=env, cwd=project, check=True, stdout=subprocess.DEVNULL)
        try:
            agents = {name: Agent(env | {"RTK_GDB_MODE": mode}, project, name) for name, mode in MODES.items()}
            time.sleep(2)  # for the resident to start
            print(f"{'median, ms':22}{'off':>8}{'inject':>8}{'cost':>8}{'noise':>8}")
            for command in ("true", "./app", "./app | tail -1", "make test", "timeout 9 ./app"):
                compare(agents, command, rounds)
            compare(agents, "./app crash", max(1, rounds // 10), "SIGSEGV")
            traced = [milliseconds(agents["off"], "rtk gdb -- ./app", "") for _ in range(max(1, rounds // 5))]
            print(f"{'rtk gdb -- ./app':22}{statistics.median(traced):8.1f}")
        finally:
            subprocess.run(["rtk", "resident", "stop"], env=env, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
