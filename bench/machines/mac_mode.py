"""Switches rtk's macOS branches on under Linux. A `.pth` file in a virtualenv of its own imports this.

It stands in for the lack of /proc and of Linux's own calls. It cannot stand in for Seatbelt, privacy prompts, psutil's
Darwin code or APFS.
"""

import builtins
import errno
import importlib
import os
import resource
import socket
import sys

# These choose their code by the platform as they are imported.
for name in "ctypes.util plumbum psutil send2trash shutil sqlite3 subprocess sysconfig tempfile urllib.request".split():
    importlib.import_module(name)
sys.modules["sysconfig"].get_config_vars()


def _is_for_psutil():
    frame = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith("psutil"):
        frame = frame.f_back
    return frame is not None


def _hides(path):
    is_proc = isinstance(path, str | bytes) and os.fsdecode(path).startswith("/proc")
    return is_proc and not _is_for_psutil()


def _without_proc(function):
    def call(*args, **options):
        if args and _hides(args[0]):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), args[0])
        return function(*args, **options)

    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if function in able:
            able.add(call)
    return call


builtins.open = _without_proc(builtins.open)
for name in "open stat lstat readlink listdir scandir".split():
    setattr(os, name, _without_proc(getattr(os, name)))
del os.O_PATH, os.O_TMPFILE, os.copy_file_range, socket.TCP_QUICKACK, resource.prlimit
sys.platform = "darwin"
