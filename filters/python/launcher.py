"""What `uv run` prints before the tool starts."""

from __future__ import annotations

from rtk.filters.contract import Condenser, Noise, Run
from rtk.filters.table import Call

UV_PROGRESS = (
    r"(?:Resolved|Prepared|Downloaded) \d+ packages? (?:without build isolation )?in [\d.]+m?s?(?: \d+s)?$"
    r"| *(?:Building|Built) [\w.-]+(?:==| @ )\S+$"
    r"| *Download(?:ing|ed) [\w.-]+(?: \([\d.]+[KMG]iB\))?$"
)


def launcher_noise(call: Call, run: Run) -> list[Condenser]:
    """That the environment was made or changed stays; how it went does not."""
    return [Noise(run, UV_PROGRESS)] if call.argv[0].rpartition("/")[2] in ("uv", "uvx") else []
