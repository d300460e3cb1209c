"""The earlier home of the guard."""

from rtk.core.clients import running as client
from rtk.safety.guard import REFUSED, Guard, shell

__all__ = ["REFUSED", "Guard", "client", "shell"]
