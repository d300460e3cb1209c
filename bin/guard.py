"""The earlier home of the guard."""

from rtk.safety.guard import REFUSED, Guard, client, shell

__all__ = ["REFUSED", "Guard", "client", "shell"]
