"""The manual agrees with the table of tools."""

import re
from pathlib import Path

import pytest

from rtk.filters.table import TOOLS

DOCS = Path(__file__).resolve().parents[2] / "docs"
MANUAL = "".join(page.read_text() for page in (DOCS / "commands.md", *DOCS.glob("tools/*.md")))
FIRST_CELLS = " ".join(re.findall(r"(?m)^\| (.+?) \|", MANUAL))


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_has_a_row(tool):
    assert re.search(rf"`(?:rtk |python -m )?{re.escape(tool)}[` ]", FIRST_CELLS)
