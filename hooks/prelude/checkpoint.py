"""Each shell leaves a mark, by which a call that was denied is told from one that was interrupted."""

from __future__ import annotations

from rtk.safety.open_calls import FOLDER, SHELL_MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config


def text(config: Config) -> str:
    mark = f'"$_rtk_data/{FOLDER}/{SHELL_MARK}"'
    return f"{{ true >|{mark}; }} 2>/dev/null || :" if config.flag("safety.checkpoints") else ""
