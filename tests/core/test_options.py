"""Splitting a tool's command line."""

import pytest

from rtk.core.shell.options import NUMBER, Options
from tests.filters.captures import filtered


@pytest.mark.parametrize(
    ("line", "grammar", "options", "operands"),
    [
        ("-sSo f url", {"valued": "-o"}, [("-s", ""), ("-S", ""), ("-o", "f")], ["url"]),
        ("a -of --to=b --to c", {"valued": "-o --to"}, [("-o", "f"), ("--to", "b"), ("--to", "c")], ["a"]),
        ("-U a -U5", {"attached": "U"}, [("-U", ""), ("-U", "5")], ["a"]),
        ("-12", {"valued": NUMBER}, [(NUMBER, "12")], []),
        ("-12", {}, [("-1", ""), ("-2", "")], []),
        ("-de A=1 app -i", {"switches": "-d", "interspersed": False}, [("-d", ""), ("-e", "A=1")], ["app", "-i"]),
        ("- -- -a", {}, [], ["-", "-a"]),
        ("-o", {"valued": "-o"}, [("-o", "")], []),
    ],
)
def test_splits(line, grammar, options, operands):
    words = Options(line.split(), **grammar)
    assert (words.options, words.operands) == (options, operands)


def test_a_number_asks_diff_for_context():
    patch = "--- a\t2025-01-01 10:00:00\n+++ b\t2025-01-01 10:00:00\n@@ -1,4 +1,4 @@\n one\n two\n three\n-4\n+four\n"
    assert " one\n" not in filtered(["diff", "-u", "a", "b"], patch, 1)
    assert " one\n" in filtered(["diff", "-u", "-5", "a", "b"], patch, 1)
