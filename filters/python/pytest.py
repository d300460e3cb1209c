"""pytest: which calls are condensed."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Filter, Run
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.python.pytest_session import Session
from rtk.filters.python.traceback import Traceback
from rtk.filters.table import Call

_UNTOUCHED = (
    "--pdb --trace --pdbcls -f --looponfail -h -V --fixtures --funcargs --fixtures-per-test --markers --cache-show "
    "--setup-only --setup-plan --setup-show --full-trace --fulltrace --trace-config --tap-stream --teamcity".split()
)


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or any(word.endswith(("/dev/stdout", "=-")) for word in call.args):
        return None

    listing = call.has("--collect-only", "--collectonly", "--co")

    def condensers(run: Run) -> list[Condenser]:
        session = Session(run, certain=True, listing=listing, every_frame=call.value("--tb") == "long")
        return [*launcher_noise(call, run), session, Traceback(run)]

    return Filter(condensers, cap=1 if listing else 0)
