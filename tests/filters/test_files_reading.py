"""rtk read, cat and head, run for real."""

import random
import re

import pytest

from tests.filters.captures import filtered, select
from tests.support import ok, sh

BIG = "".join(f"line {n}\tof a long file \n" for n in range(1, 4001))


def recalled(output):
    return ok("rtk recall " + re.search(r"rtk recall (\w+)\]", output)[1])


@pytest.fixture
def files(project):
    (project / "a.txt").write_bytes(b"one\r\n\n\t\x1b[31mtwo\x1b[0m  \nse\xf1al\nno end")
    (project / "-n").write_text("dash\n")
    (project / "k=v").write_text("1\n2\n3\n")
    (project / "big file").write_text(BIG)
    return project


@pytest.mark.parametrize(
    ("ours", "bare"),
    [
        ("read a.txt k=v", "cat a.txt k=v"),
        ("read -n a.txt", "cat -n a.txt"),
        ("read -- -n", "cat -- -n"),
        ("read - k=v < a.txt", "cat - k=v < a.txt"),
        ("read absent a.txt", "cat absent a.txt"),
        ("read a.txt k=v --max-lines 2", "head -2 a.txt k=v"),
        ("read a.txt --max-lines=0", "head -0 a.txt"),
        ("read . --max-lines 2", "head -2 ."),
        ("read a.txt --lines 3-9", "sed -n 3,9p a.txt"),
        ("read a.txt --lines 4-", "sed -n '4,$p' a.txt"),
        ("read - --lines 2 < k=v", "sed -n 2p k=v"),
        ("read absent --lines 1-2", "sed -n 1,2p absent"),
        ("read k=v --lines 2-3 -n", "cat -n k=v | tail -2"),
        ("cat -A a.txt", "cat -A a.txt"),
        ("head -c 7 a.txt", "head -c 7 a.txt"),
    ],
)
def test_gives_the_bytes_and_status_of_the_real_tool(files, ours, bare):
    got, wanted = sh(f"rtk {ours} > ../ours 2>&1"), sh(f"{bare} > ../bare 2>&1")
    assert (files.parent / "ours").read_bytes() == (files.parent / "bare").read_bytes()
    assert got.returncode == wanted.returncode


def test_a_range_applies_to_each_file(files):
    assert ok("rtk read --lines 1 -- k=v -n") == "==> ./k=v <==\n1\n==> ./-n <==\ndash\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "needs a file"),
        ("f --level 2", "none, minimal or aggressive"),
        ("f --max-lines", "needs a number"),
        ("f --max-lines -3", "needs a number"),
        ("f --lines '1p;w x'", "needs a range"),
        ("f --lines 0-4", "counted from 1"),
        ("f --lines 9-4", "ends before"),
        ("f --lines 1-4 --max-lines 2", "not both"),
    ],
)
def test_bad_words_are_explained(words, cause):
    done = sh(f"rtk read {words}")
    assert done.returncode == 2 and cause in done.stdout


def test_help():
    assert "--outline" in ok("rtk read --help")


def test_both_ways_to_the_rest_of_a_cut_file_give_it_exactly(files):
    output = ok("rtk read 'big file'")
    shown, _, last = output.rstrip("\n").rpartition("\n")
    assert len(output) < 30_000
    assert shown + "\n" + recalled(output) == BIG
    assert BIG.startswith(shown + "\n" + ok(re.search("`(.+)`", last)[1])[:5000])


def test_a_file_that_the_client_shows_whole_is_not_cut():
    assert filtered(["cat", "f"], BIG[:29_000]) == BIG[:29_000]


def test_nothing_is_cut_without_a_store():
    assert filtered(["cat", "f"], BIG, store=False) == BIG
    assert filtered(["cat", "f"], "\0" * 50_000, store=False) == "\0" * 50_000


def test_an_error_past_the_cut_is_shown(files):
    assert "absent: No such file" in sh("rtk cat 'big file' absent").stdout


def test_one_long_line_is_shown_in_part():
    store = []
    shown, last = filtered(["cat", "f"], "ab" * 40_000 + "\n", store=store).splitlines()
    assert shown + store[0] == "ab" * 40_000 and last.startswith("[the rest of that line:")


def test_binary_data_is_cut_and_its_neighbours_are_not():
    blob = b"\x89PNG\0" + random.Random(1).randbytes(9000) + b"\0"
    assert filtered(["cat", "f"], blob).startswith(r"[9 KB of binary data, starting '\x89PNG")
    said = filtered(["cat", "a", "f", "b"], b"the first file\n" + blob + b"the last file\nend\n").splitlines()
    assert said[0] == "the first file" and "binary data" in said[1] and said[2:] == ["the last file", "end"]


@pytest.mark.parametrize("text", ["NAME=some value\0" * 300, "\0\1\2" * 20, "se\udcf1al\n" * 900])
def test_odd_bytes_alone_do_not_make_a_cut(text):
    assert filtered(["cat", "f"], text) == text


def test_records_that_end_in_nul_are_left_alone():
    assert select(["head", "-qz", "f"]) is None


SOURCES = {  # a line that starts with + belongs in the outline
    "a.py": '+LIMIT = 3\n+class A:\n    """\n    def example():\n    """\n+    async def f(self):\n        classes = 1',
    "a.ts": "+export interface A {\n+export default class B {\n+  private async f(x: number): Promise<A> {\n"
    "    if (x) {\n    run(x, function () {\n    const y = 1;\n+export const g = () => 1;\n+type C = A;",
    "a.rs": "use std::io;\n+pub(crate) struct A;\n+impl<T> B for A {\n+    pub async fn f() {\n        let a = 1;",
    "a.go": "package a\n+type A struct {\n+func (a A) F() {\n\tvar b int",
    "a.cpp": "+#define N 3\n+class A : public B {\n+  int size() const;\n+static char *f(int a)\n  return g(a);\n"
    "  else if (a) {\n  h(a);\n  struct stat s;\n  std::cout << g();",
    "A.java": "+public class A {\n+    public static <T> List<T> f(T a) {\n+    void g() {\n        } else if (a) {\n"
    "        return new A(1);\n    private int n = f(1);",
    "a.rb": "+module A\n+  def f\n    define_method :g",
    "a.sh": "+f() {\n  g\n+function h {",
    "a.md": "+# Title\n```sh\n# a comment\n```\n+## Part",
}


def test_outline(project):
    wanted = []
    for name, source in SOURCES.items():
        lines = source.split("\n")
        (project / name).write_text("".join(line.removeprefix("+") + "\n" for line in lines))
        wanted += [f"==> {name} <==", *(f"{n}:{line[1:]}" for n, line in enumerate(lines, 1) if line[0] == "+")]
    assert ok(f"rtk read --outline {' '.join(SOURCES)}").splitlines() == wanted


def test_an_empty_outline_says_so(files):
    assert ok("rtk read --outline 'big file'") == "no definitions recognised in 4000 lines\n"


SOURCE = "".join(
    f"# about {name} and what it is for\ndef {name}():\n" + "    print('a line of its body')\n" * 6 + "\n"
    for name in "abc"
)


@pytest.mark.parametrize(
    ("options", "same_as"),
    [
        ("--tail-lines 3", "tail -n 3 a.py"),
        ("--tail-lines 3 -n", "cat -n a.py | tail -n 3"),
        ("--head-lines=3", "head -n 3 a.py"),
        ("-l none", "cat a.py"),
        ("-m 99", "cat a.py"),
        ("--level aggressive", "grep -n def a.py"),
    ],
)
def test_upstreams_options(project, options, same_as):
    (project / "a.py").write_text(SOURCE)
    assert sh(f"rtk read a.py {options}").stdout == sh(same_as).stdout


def test_an_abridged_file_says_what_is_missing(project):
    (project / "a.py").write_text(SOURCE)
    *lines, pointer = sh("rtk read a.py -m 5").stdout.splitlines()
    assert (
        lines == ["1:# about a and what it is for", "2:def a():", "11:def b():", "20:def c():"]
        and "23 lines left out" in pointer
    )
    *lines, pointer = sh("rtk read a.py -l minimal").stdout.splitlines()
    assert lines == [line for line in SOURCE.splitlines() if line and line[0] != "#"] and "6 lines left out" in pointer
