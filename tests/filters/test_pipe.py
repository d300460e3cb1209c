import pytest

from tests.support import ok, sh

MATCHES = "src/cart.py:1:first\nsrc/cart.py:9:second\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [("-f grep", "src/cart.py\n1:first\n9:second\n"), ("--filter=git-diff", MATCHES), ("-f rg --passthrough", MATCHES)],
)
def test_a_filter_can_be_named(project, options, expected):
    assert ok(f"rtk pipe {options}", stdin=MATCHES) == expected


@pytest.mark.parametrize(
    ("options", "cause"), [("-f nothing", "no filter is called 'nothing'"), ("-f read", "no filter"), ("file", "usage")]
)
def test_bad_words_are_explained(project, options, cause):
    done = sh(f"rtk pipe {options}", stdin="")
    assert done.returncode == 2 and cause in done.stdout
