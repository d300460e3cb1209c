"""The earlier names of the option scanner."""

from rtk.core.shell.options import NUMBER, Options, short

Words = Options

__all__ = ["NUMBER", "Words", "short"]
