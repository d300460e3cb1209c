"""Every test gets a scratch HOME. Tools installed by bench/trials/install-tools are put on PATH."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import TOOLS_HOME

_REAL_HOME = Path.home()
_PATH = os.pathsep.join(
    [
        str(Path(sys.executable).parent),
        *(str(TOOLS_HOME / folder) for folder in ("python/bin", "conda/bin", "bin")),
        os.environ["PATH"],
    ]
)
_TOOLCHAINS = {
    name: os.environ.get(name, str(_REAL_HOME / default))
    for name, default in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv"))
}
_PROOFS = {"cargo": "cargo --version", "rustc": "rustc --version", "aws": "aws --version"}
"""These can be on PATH and still not run: a rustup with no toolchain, or a version manager's shim."""


@functools.cache
def _has(need):
    """`need` is a program's name or its path."""
    if need not in _PROOFS:
        return shutil.which(need, path=_PATH) is not None
    with tempfile.TemporaryDirectory() as scratch:
        env = {"HOME": scratch, "PATH": _PATH, "RUSTUP_AUTO_INSTALL": "0", **_TOOLCHAINS}
        return subprocess.run(_PROOFS[need], shell=True, env=env, cwd=scratch, capture_output=True).returncode == 0


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip where one of these programs is missing")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if missing := [name for name in mark.args if not _has(str(name))]:
            pytest.skip(f"not installed: {', '.join(map(str, missing))}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("RTK_TESTS_STRICT"):  # CI installs every tool
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "CLAUDE", "GEMINI", "RTK_", "VIRTUAL_ENV")) and name != "RTK_TESTS_STRICT":
            monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)  # tools print differently with it
    settings = {"HOME": str(home), "PATH": _PATH, "GIT_CONFIG_NOSYSTEM": "1", "RTK_TRIALS_HOME": str(TOOLS_HOME)}
    settings |= {"LANG": "C.UTF-8", "SHELL": "/bin/bash", "RTK_RESIDENT": "0", **_TOOLCHAINS}
    for role in ("AUTHOR", "COMMITTER"):
        settings |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    yield home
    logs = [*home.glob(".local/share/rtk/errors-v1.log")]
    assert not logs, logs[0].read_text()  # rtk fails open, so a bug shows nowhere else


@pytest.fixture
def project(home, monkeypatch):
    """An empty folder in the scratch HOME, as the working directory."""
    folder = home / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
