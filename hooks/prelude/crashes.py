"""Takes up what the gdb stage has prepared for this call, and reports when the shell exits."""

from __future__ import annotations

from rtk.hooks.crashes.store import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config

_TEXT = r"""
_rtk_reports= _rtk_setup="$_rtk_data/FOLDER/next${PWD//\//%}"
[ ! -f "$_rtk_setup" ] || . "$_rtk_setup"
function _rtk_exit_crashes {
  [ -n "$_rtk_reports" ] || return 0
  [ ! -e "$_rtk_reports" ] || { command -p cat "$_rtk_reports"; command -p rm -f "$_rtk_reports"; }
  ! typeset -f _rtk_dumps >/dev/null || _rtk_dumps "$1"
}
"""


def text(config: Config) -> str:
    return _TEXT.replace("FOLDER", FOLDER) if config.values["gdb.mode"] == "inject" else ""
