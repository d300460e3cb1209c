"""The real git's hunks, and the label and context that a change gets."""

import subprocess

import pytest

from tests.filters.captures import filtered

pytestmark = pytest.mark.needs("git")
FAR = "".join(f"    step_{n}();\n" for n in range(8))


def label(project, name, text):
    """What stands above the change of OLD to NEW."""
    for side, word in (("a", "OLD"), ("b", "NEW")):
        (project / side).mkdir()
        (project / side / name).write_text(text.replace("OLD", word))
    bare = subprocess.run(["git", "diff", "--no-index", f"a/{name}", f"b/{name}"], capture_output=True).stdout
    return filtered(["git", "diff"], bare).partition("\n@")[2].partition("\n-")[0].lstrip("0123456789 ")


@pytest.mark.parametrize(
    ("name", "above", "expected"),
    [
        ("x.c", "API(const char *) parse_date(const char *s)\n{\n" + FAR, "API(const char *) parse_date"),
        ("x.c", "static int\nparse_date(const char *s)\n{\n" + FAR, "parse_date"),
        ("x.cc", "TEST(Dates, LeapYear) {\n" + FAR, "TEST(Dates, LeapYear)"),
        ("x.rs", "pub fn largest<F: Fn(u8) -> u8>(f: F)\nwhere\n    F: Copy,\n{\n" + FAR, ""),
        ("x.rs", "pub fn largest<F: Fn(u8) -> u8>(f: F) {\n" + FAR, "pub fn largest"),
        ("x.rs", "fn pick<T>(t: T)\nwhere T: Ord\n{\n", "fn pick"),
        ("x.rs", "impl<T: Ord> Display for Heap<T> {\n" + FAR, "impl Display for Heap"),
        ("x.go", "func (s *Store) Save(ctx context.Context) error {\n" + FAR, "func (s *Store) Save"),
        ("x.py", "class Account:\n  def withdraw(\n    self\n  ):\n", "def withdraw"),
        ("x.py", "class Account(Base):\n" + FAR, "class Account"),
        ("x.cs", "class A {\n  public async Task<(int, int)> LoadAsync(int n)\n  {\n", "public async Task LoadAsync"),
        ("x.java", "class A {\n  void close() throws IOException {\n   if (open) {\n", "void close"),
        ("x.ts", "describe('cart', () => {\n  it('adds (some) VAT', async () => {\n", "it('adds (some) VAT'"),
        ("x.ts", "function Page() {\n  const onSave = useCallback(async (id) => {\n", "const onSave"),
        ("x.ts", "export class " + "Long" * 12 + " extends Base implements Other {\n", "export class " + "Long" * 12),
        ("x.yaml", "jobs:\n  deploy:\n    a: 1\n", "deploy"),
        ("x.md", "Some prose.\n" + FAR, ""),
    ],
)
def test_the_label_is_the_enclosing_name(project, name, above, expected):
    assert label(project, name, above + "    total = OLD(net, vat, rate);\n") == expected


def test_a_line_that_says_little_gets_the_one_above(project):
    assert label(project, "x.toml", '[[package]]\nname = "serde"\nversion = "OLD"\n') == '[[package]]\n name = "serde"'
