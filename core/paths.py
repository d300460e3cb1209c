"""Where rtk keeps things."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping


def home(env: Mapping[str, str] = os.environ) -> str:
    if found := env.get("HOME"):
        return found.rstrip("/") or "/"
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return "/nonexistent"


def xdg(variable: str, default: str, env: Mapping[str, str] = os.environ) -> str:
    chosen = env.get(variable, "")
    return chosen if chosen.startswith("/") else f"{home(env)}/{default}"  # the standard ignores relative paths


def data_dir(env: Mapping[str, str] = os.environ) -> str:
    return xdg("XDG_DATA_HOME", ".local/share", env) + "/rtk"


def config_dir(env: Mapping[str, str] = os.environ) -> str:
    return xdg("XDG_CONFIG_HOME", ".config", env) + "/rtk"


def private_dir(name: str = "", env: Mapping[str, str] = os.environ) -> str:
    """A folder under the data folder, made if need be. Only its owner can enter the data folder."""
    root = data_dir(env)
    path = f"{root}/{name}" if name else root
    if not os.path.isdir(path):
        os.makedirs(root, 0o700, exist_ok=True)
        os.makedirs(path, 0o700, exist_ok=True)
    if os.stat(root).st_mode & 0o077:
        os.chmod(root, 0o700)
    return path


def working_dir() -> str:
    """The working directory, or "" if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def upward(folder: str) -> Iterator[str]:
    """The folder, then each of its parents."""
    while folder:
        yield folder
        parent, slash, _ = folder.rstrip("/").rpartition("/")
        folder = parent or slash


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


_SYSTEM = tuple("/bin/ /sbin/ /lib /usr/bin/ /usr/sbin/ /usr/lib /usr/local/bin/ /usr/local/lib /snap/ /nix/".split())
_MANAGED = frozenset(".venv venv node_modules site-packages .local .cargo .rustup .tox .pyenv .nvm".split())


def is_installed(path: str, project: str = "") -> bool:
    """Whether a file comes from the system or a package manager, as opposed to a build of the user's."""
    own_part = path.removeprefix(f"{project}/") if project else path
    if own_part.startswith(_SYSTEM) or not _MANAGED.isdisjoint(own_part.split("/")):
        return True
    prefix, found, _ = path.rpartition("/bin/")
    markers = ("pyvenv.cfg", "conda-meta") if found and prefix.startswith("/") else ()
    return any(os.access(f"{prefix}/{marker}", os.F_OK) for marker in markers)


_SCRATCH = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/folders", "/dev", "/proc", "/sys")


def is_scratch(path: str, roots: Iterable[str], env: Mapping[str, str] = os.environ) -> bool:
    """Whether the path is where nobody keeps work. HOME and the projects at `roots` never are, wherever they lie."""
    kept = any(inside(path, folder) for folder in (*roots, resolved(home(env))))
    return not kept and any(inside(path, folder) for folder in _SCRATCH)


def is_real_folder(path: str) -> bool:
    """As opposed to a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def resolved(path: str) -> str:
    """Like os.path.realpath. Linux answers for a path that exists several times faster than Python can."""
    if hasattr(os, "O_PATH"):
        try:
            descriptor = os.open(path, os.O_PATH)
            try:
                return os.readlink(f"/proc/self/fd/{descriptor}")
            finally:
                os.close(descriptor)
        except OSError:
            pass
    return os.path.realpath(path)


def is_repository(folder: str) -> bool:
    """An empty `.git` is none: while a command runs, Codex's sandbox puts one in /tmp and in a folder without git."""
    marker = f"{folder}/.git"
    return os.access(marker, os.F_OK) and (os.access(f"{marker}/HEAD", os.F_OK) or os.path.isfile(marker))


def repository_root(folder: str) -> str | None:
    return next(filter(is_repository, upward(folder)), None)


def project_root(folder: str) -> str:
    return repository_root(folder) or folder


def which(name: str, search_path: str, cwd: str = "") -> str | None:
    """Like shutil.which, which is slow to import."""
    for folder in [""] if "/" in name else search_path.split(":"):
        path = f"{folder}/{name}" if folder[:1] == "/" else os.path.join(cwd, folder, name)
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path
    return None


def own_executable() -> str:
    """The `rtk` script of this installation, for commands that cannot count on PATH."""
    started = os.path.dirname(os.path.realpath(sys.argv[0])) if os.path.basename(sys.argv[0])[:3] == "rtk" else ""
    candidates = (f"{folder}/rtk" for folder in (started, os.path.dirname(sys.executable)) if folder)
    return next((path for path in candidates if os.access(path, os.X_OK) and os.path.isfile(path)), "rtk")
