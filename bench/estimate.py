"""How close rtk's token estimate comes to o200k_base. It needs the trials' Python, which has the tokenizer.

The weights in core/tokens.py are fitted to the filters' fixtures (--fit), and judged on the savings trials.
"""

import statistics
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "bench/trials")]

import trials  # noqa: E402

from rtk.core import tokens  # noqa: E402


def least_squares(rows, targets):
    """Of relative errors, by Gauss-Jordan elimination on the normal equations."""
    rows = [[value / max(target, 50) for value in (*row, target)] for row, target in zip(rows, targets, strict=True)]
    size = len(rows[0]) - 1
    system = [[sum(row[i] * row[j] for row in rows) for j in range(size + 1)] for i in range(size)]
    for i in range(size):
        system[i] = [value / system[i][i] for value in system[i]]
        for other in set(range(size)) - {i}:
            system[other] = [a - system[other][i] * b for a, b in zip(system[other], system[i], strict=True)]
    return [round(row[-1], 3) for row in system]


def fit():
    samples = [path.read_bytes()[: tokens.CLIENT_CAP] for path in (ROOT / "tests/filters/fixtures").rglob("*.out")]
    samples += [
        path.read_bytes().partition(b"\n")[2][:20_000] for path in (ROOT / "tests/filters/fixtures").rglob("*.in")
    ]
    targets = [trials.tokens(sample.decode(errors="replace")) for sample in samples]
    print("WEIGHTS =", tuple(least_squares([tokens.features(sample) for sample in samples], targets)))


def judge(rtk):
    with tempfile.TemporaryDirectory(prefix="trial") as root:
        bench = trials.Bench(Path(root), Path(rtk).resolve(), "--claude")
        results = [trials.judge(bench, case) for case in trials.load([ROOT / "bench/trials/savings"])]
    worst = 0
    for side in ("bare", "hooked"):
        outputs = [getattr(result, side).seen for result in results]
        pairs = [(tokens.estimate(output.encode()), trials.tokens(output)) for output in outputs if output]
        total = sum(guess for guess, _ in pairs) / sum(true for _, true in pairs) - 1
        median = statistics.median(abs(guess / true - 1) for guess, true in pairs)
        print(f"{side} output of {len(pairs)} cases: {total:+.1%} in all, median error {median:.1%}")
        worst = max(worst, abs(total))
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(fit() if sys.argv[1] == "--fit" else judge(sys.argv[1]))
