"""The agent's Python settings reach its tools, and never rtk itself."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from rtk.core.isolation import isolate_scripts
from tests.support import ROOT, ok

SCRIPT = "import re\nfrom rtk.bin.main import main\nmain()\n"  # as installers write it
PLAIN = "#!{python}\n" + SCRIPT
THROUGH_SH = "#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\n" + SCRIPT


@pytest.fixture(autouse=True)
def hostile_project(project):
    for name in ("sitecustomize", "re", "select", "json", "rtk"):
        Path(f"{name}.py").write_text(f"open('ran', 'a').write('{name} ')")
    yield
    assert not os.path.exists("ran")


def install(folder, text, python=sys.executable):
    folder.mkdir(exist_ok=True)
    for name in ("rtk", "rtk-git", "rtk-other"):
        (folder / name).write_text(text.format(python=python).replace("rtk.", "other." if "other" in name else "rtk."))
        (folder / name).chmod(0o755)
    return folder / "rtk"


@pytest.mark.parametrize("text", [PLAIN, THROUGH_SH])
def test_scripts_are_isolated_once(home, text):
    script = install(home / "bin", text)
    for _ in range(2):
        isolate_scripts(str(script))
    assert {path.name: path.read_text().count("-EP") for path in script.parent.iterdir()} == {
        "rtk": 1, "rtk-git": 1, "rtk-other": 0,
    }  # fmt: skip
    assert ok(f"PYTHONPATH=. PYTHONHOME=/nowhere {script} test printenv PYTHONPATH PYTHONHOME") == ".\n/nowhere\n"


def test_before_that_the_pth_file_keeps_pythonpath_out_of_rtk_alone(home):
    ok(f"{sys.executable} -Im venv --without-pip ~/env")
    (packages,) = home.glob("env/lib/*/site-packages")
    shutil.copy(ROOT / "core/isolation.pth", packages / "00-rtk.pth")
    (packages / "ours.pth").write_text(f"{ROOT}/src\n{sysconfig.get_path('purelib')}\n")
    script = install(home / "env/bin", PLAIN, home / "env/bin/python")
    assert ok(f"PYTHONPATH=. {script} test printenv PYTHONPATH") == ".\n"
    ok(
        "mkdir -p ../other/lib; cd ../other; touch lib/mine.py; echo 'import mine' > rtk-x; PYTHONPATH=lib ~/env/bin/python rtk-x"
    )
