"""Reads what the hook has arranged for one call: see `hooks/checks/copies.py` and `hooks/overwrites.py`."""

from __future__ import annotations

from rtk.hooks.checks import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config

_TEXT = f"""
function _rtk_exit_plans {{ :; }}
function _rtk_plans {{
  [ -z "${{ZSH_VERSION-}}" ] || setopt local_options null_glob
  for _rtk_plan in "$_rtk_data"/{FOLDER}/*.sh; do
    [ ! -O "$_rtk_plan" ] || . "$_rtk_plan"
  done
}}
_rtk_plans 2>/dev/null || :
"""


def text(config: Config) -> str:
    return _TEXT
