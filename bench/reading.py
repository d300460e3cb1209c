"""Draws condensed calls for a blind reading: python bench/reading.py DUMP FOLDER [SEED]

DUMP comes from `bench/sessions/score.py --dump`. A reader gets only `shown-N.txt` and its questions. A second one checks
those answers against `bare-N.txt`. The calls are other people's material, so FOLDER must lie outside the project.
"""

import json
import random
import sys
from pathlib import Path

CALLS, IN_A_PART = 200, 50
CLIENT_CAP = 30_000
QUESTIONS = """Each call below is a shell command and its result, as a coding agent saw them. For each, answer in one line,
with names, places and numbers: Did anything fail, and if so what, where and why? What changed? What else does it say?
Write CANNOT TELL, and why, for what the command should have answered and the result leaves open or unclear.
"""


def page(calls, first, field):
    parts = []
    for number, call in enumerate(calls, first):
        heading = f"######## CALL {number}, in {call.get('cwd')}, status {call.get('status')}"
        parts.append(f"{heading}\n$ {call['command']}\n-------- result\n{call[field][:CLIENT_CAP]}\n")
    return "\n".join(parts)


def main(dump, folder, seed="1"):
    rows = map(json.loads, Path(dump).read_bytes().splitlines())
    changed = [row for row in rows if row["shown"] != row["output"]]
    drawn = random.Random(int(seed)).sample(changed, CALLS)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for part, start in enumerate(range(0, CALLS, IN_A_PART), 1):
        calls = drawn[start : start + IN_A_PART]
        Path(folder, f"shown-{part}.txt").write_text(QUESTIONS + page(calls, start + 1, "shown"), errors="replace")
        Path(folder, f"bare-{part}.txt").write_text(page(calls, start + 1, "output"), errors="replace")
    print(f"{CALLS} of {len(changed)} changed calls")


if __name__ == "__main__":
    main(*sys.argv[1:])
