"""Going back to any point and forward again gives the expected bytes, and `kill -9` loses nothing."""

import os
import sys
from pathlib import Path

import pytest

from tests.support import ok


@pytest.mark.needs("git")
@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1 45").split())
def test_two_agents_and_a_user(project, seed):
    story = ok(f"PYTHONPATH={Path(__file__).parents[2]} {sys.executable} -m tests.history.simulation {seed} 70")
    assert "rtk undo --to" in story and "rtk redo" in story and "killed" in story
