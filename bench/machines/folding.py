"""A file system that ignores case and Unicode form, and keeps each name as it was made, as APFS does.

/usr/bin/python3 folding.py BACKING MOUNT      needs Debian's python3-fusepy
"""

import os
import sys
import unicodedata

from fusepy import FUSE, Operations

_STAT = "st_ino st_mode st_nlink st_uid st_gid st_size st_blocks".split()
_TIMES = "st_atime st_mtime st_ctime".split()
_STATFS = "f_bavail f_bfree f_blocks f_bsize f_favail f_ffree f_files f_flag f_frsize f_namemax".split()


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


class Folding(Operations):
    use_ns = True

    def __init__(self, backing):
        self._backing = backing

    def _real(self, path):
        found = self._backing
        for name in filter(None, path.split("/")):
            if not os.path.lexists(f"{found}/{name}") and os.path.isdir(found):
                name = next((each for each in os.listdir(found) if folded(each) == folded(name)), name)
            found = f"{found}/{name}"
        return found

    def getattr(self, path, fh=None):
        facts = os.lstat(self._real(path))
        return {name: getattr(facts, name) for name in _STAT} | {name: getattr(facts, f"{name}_ns") for name in _TIMES}

    def statfs(self, path):
        facts = os.statvfs(self._backing)
        return {name: getattr(facts, name) for name in _STATFS}

    def readdir(self, path, fh):
        return [".", "..", *os.listdir(self._real(path))]

    def rename(self, old, new):
        source, target = self._real(old), self._real(new)
        if source == target:  # only the spelling changes
            target = f"{os.path.dirname(target)}/{os.path.basename(new)}"
        os.rename(source, target)

    def open(self, path, flags):
        return os.open(self._real(path), flags)

    def create(self, path, mode, fi=None):
        return os.open(self._real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def truncate(self, path, length, fh=None):
        os.truncate(self._real(path) if fh is None else fh, length)

    def release(self, path, fh):
        os.close(fh)

    def utimens(self, path, times=None):
        os.utime(self._real(path), ns=times, follow_symlinks=False)

    def chmod(self, path, mode):
        os.chmod(self._real(path), mode)

    def chown(self, path, uid, gid):
        os.lchown(self._real(path), uid, gid)

    def mkdir(self, path, mode):
        os.mkdir(self._real(path), mode)

    def rmdir(self, path):
        os.rmdir(self._real(path))

    def unlink(self, path):
        os.unlink(self._real(path))

    def link(self, new, existing):
        os.link(self._real(existing), self._real(new), follow_symlinks=False)

    def symlink(self, new, text):
        os.symlink(text, self._real(new))

    def readlink(self, path):
        return os.readlink(self._real(path))


if __name__ == "__main__":
    os.umask(0)
    uncached = {"attr_timeout": 0, "entry_timeout": 0}  # two spellings are two entries to the kernel
    FUSE(Folding(sys.argv[1]), sys.argv[2], foreground=True, use_ino=True, **uncached)
