"""Which condensers serve a docker command."""

from __future__ import annotations

from rtk.core.shell.launchers import launched
from rtk.core.shell.options import Options
from rtk.filters.cloud.docker_build import BuildKit, LegacyBuild
from rtk.filters.cloud.docker_progress import LAYER, Resources
from rtk.filters.contract import Condenser, Filter, Noise, Run
from rtk.filters.shapes.log import Log, Repeats
from rtk.filters.shapes.table import PaddedTable
from rtk.filters.table import Call

_LONG_SPELLINGS = {  # docker container ls is docker ps
    "container": {"ls": "ps", "list": "ps", "ps": "ps", "logs": "logs", "run": "run", "exec": "exec"},
    "image": {"ls": "images", "list": "images", "build": "build", "pull": "pull"},
    "buildx": {"build": "build", "b": "build"},
    "builder": {"build": "build"},
}
_COMPOSE_VALUED = "-f -p --file --project-name --project-directory --profile --env-file --ansi --progress --parallel"
_RUN_SWITCHES = (
    "-d -i -t -T -P -q --detach --interactive --tty --no-TTY --no-tty --rm --init --privileged --read-only --quiet "
    "--publish-all --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --build "
    "--no-deps --service-ports --use-aliases --remove-orphans --quiet-pull --quiet-build --dry-run"
)
_PRINTS_DATA = frozenset("cat head tail sed awk grep jq tar gzip zcat base64 dd diff pg_dump mysqldump".split())
_MACHINE_FORMATS = frozenset("--json --porcelain --format --output -z --watch --follow".split())


def select(call: Call) -> Filter | None:
    if call.subcommand == "compose":
        return _compose(call.rest, call.finished)
    if call.subcommand in _LONG_SPELLINGS:
        general = Options(call.rest, "--builder", interspersed=False)
        action, *rest = general.operands or [""]
        return _command(_LONG_SPELLINGS[call.subcommand].get(action, ""), rest, call.finished)
    return _command(call.subcommand, call.rest, call.finished)


def _command(name: str, words: list[str], finished: bool, progress: str = "") -> Filter | None:
    """The commands that docker and compose have in common."""
    if name in ("run", "exec"):
        return _inside_container(words, finished)
    options = Options(words, "-n" if name == "logs" else "-f -n -o -t --progress --output")
    if options.has("--format -q --quiet"):
        return None
    if name in ("ps", "images", "ls"):
        return None if options.has("--tree") else Filter(lambda run: [PaddedTable(run)], cap=1)
    if name == "logs":
        timed = not options.has("-t --timestamps")
        return None if options.has("-f --follow") and not finished else Filter(lambda run: [Log(run, timed)])
    if name not in ("build", "pull") or options.has("-o --output --call --check --print"):
        return None
    return _work(options.value("--progress", progress))


def _work(progress: str) -> Filter | None:
    """Building, pulling, starting and stopping. `--progress plain` is how one asks for the steps' output."""
    if progress not in ("", "auto", "plain"):
        return None
    return Filter(lambda run: [BuildKit(run, progress == "plain"), LegacyBuild(run), Noise(run, LAYER), Resources(run)])


def _compose(words: list[str], finished: bool) -> Filter | None:
    general = Options(words, _COMPOSE_VALUED, interspersed=False)
    name, *rest = general.operands or [""]
    progress = general.value("--progress")
    options = Options(rest, "-t")
    detached = options.has("-d --detach --wait --no-start") and not options.has("-w --watch")
    if name in ("down", "start", "stop", "restart", "create", "pull") or (name == "up" and detached):
        return _work(progress)
    return _command(name, rest, finished, progress)


def _inside_container(words: list[str], finished: bool) -> Filter | None:
    options = Options(words, switches=_RUN_SWITCHES, interspersed=False)
    serves = options.has("-p --publish -P --publish-all --service-ports") and not options.has("-d --detach")
    argv = options.operands[1:]
    may_read_a_script = options.has("-i --interactive") and (len(argv) < 2 or argv[-1] in ("-", "-s"))
    if may_read_a_script or (not finished and (serves or options.has("-i --interactive -t --tty"))):
        return None
    if entrypoint := options.value("--entrypoint"):
        argv.insert(0, entrypoint)
    inner = Call(argv, *launched(argv)) if argv else Call([], "", [])
    if inner.tool == "psql":
        from rtk.filters.cloud import psql  # the other commands do without

        return psql.select(inner)
    inner_words = " ".join(argv).replace("=", " ").split()  # reaches into `sh -c`
    if any(word.rpartition("/")[2] in _PRINTS_DATA or word in _MACHINE_FORMATS for word in inner_words):
        return None
    return Filter(_around_a_program, by_shape=True)


def _around_a_program(run: Run) -> list[Condenser]:
    return [Noise(run, LAYER), Resources(run), Repeats(run)]
