"""The earlier home of the savers."""

from rtk.safety.savers import delete_for_find, run_plainly, run_saved

__all__ = ["delete_for_find", "run_plainly", "run_saved"]
