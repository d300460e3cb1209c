"""The note on an edit that wrote a file back as it was."""

from pathlib import Path

import pytest

from tests.calls import ShellCall
from tests.hooks.corrections import lay

pytestmark = pytest.mark.usefixtures("project")
SCRIPT = "python3 - <<'E'\nfrom pathlib import Path\np = Path('a.txt')\np.write_text(p.read_text().replace('{}', 'x'))\n{}\nE"


def notes(command):
    lay("a.txt", "b.txt", "web/c.txt", text="one\n")
    Path("b.txt").write_text("two\n")
    return [note for note in ShellCall(command).run().end().notes if "changed nothing" in note]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i.bak s/none/x/ a.txt", "a.txt"),
        ("perl -0pi -e 's/none/x/' a.txt && grep -c one a.txt", "a.txt"),
        ("cd web && perl -pi -e s/none/x/ *.txt", "web/c.txt"),
        ("f=a.txt; perl -pi -e s/none/x/ $f b.txt; false", "a.txt, b.txt"),
        ("perl -pi -e s/one/x/ a.txt; perl -pi -e s/one/x/ b.txt", "b.txt"),
        ("for f in a.txt b.txt; do perl -pi -e s/none/x/ $f; done", "a.txt, b.txt"),
        (SCRIPT.format("none", ""), "a.txt"),
    ],
)
def test_an_edit_that_missed_gets_one_line(command, files):
    assert notes(command) == [f"the edit changed nothing in {files}"]


@pytest.mark.parametrize(
    "command",
    [
        "perl -pi -e s/one/x/ a.txt",
        "perl -pi -e s/one/x/ a.txt b.txt",
        "sed s/none/x/ a.txt",
        "find . -name '*.txt' -exec perl -pi -e s/one/x/ {} +",
        "echo 'xargs sed -i s/a/b/' > /dev/null; touch a.txt",
        "python3 -c \"t = open('a.txt').read(); open('a.txt', 'w').write(t.strip() + chr(10))\"",
        "false && perl -pi -e s/none/x/ a.txt",
        "cp a.txt old; perl -pi -e s/one/x/ a.txt; cat a.txt; mv old a.txt",
        "perl -pi -e s/one/x/ a.txt; cat a.txt; perl -pi -e s/x/one/ a.txt",
        "cp a.txt old; cat old > a.txt",
        SCRIPT.format("one", ""),
        SCRIPT.format("none", "Path('b.txt').write_text('new')"),
        SCRIPT.format("none", "Path('made' + '.txt').write_text('new')"),
    ],
)
def test_any_other_call_gets_none(command):
    assert notes(command) == []


@pytest.mark.parametrize(
    "command", ["find . -name '*.txt' -exec {} {{}} +", "grep -rl one . | xargs {}", "{} $(grep -rl one .)"]
)
def test_where_the_files_are_not_named_the_checkpoint_tells(command):
    [note] = notes(command.format("perl -pi -e s/none/x/"))
    assert note.startswith("the edit changed nothing in the project")
