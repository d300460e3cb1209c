"""`rtk gdb`: run a program once, and explain it if it or one of its children crashes or hangs."""

from __future__ import annotations

import argparse
import os
import sys

from rtk.core import log
from rtk.core.clients import running
from rtk.core.gdb.elf import examine
from rtk.core.handover import become, end, note_run, prepare, say
from rtk.core.paths import is_installed, own_executable, which, working_dir
from rtk.core.shell.programs import basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    from rtk.bin.explain import Reporter

_EXAMPLES = """examples:
  rtk gdb -- ./a.out input.txt
  rtk gdb -- ctest --test-dir build
  rtk gdb --break parse.c:42 --print count --print '*node' -- ./a.out
  rtk gdb --timeout 5 -- python server.py
  rtk gdb --pid 1234
  rtk gdb --core core.1234 ./a.out"""


def script() -> NoReturn:
    prepare()
    main(sys.argv[1:])


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise ValueError
    return float(text)


def _parse(args: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "rtk gdb",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawTextHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--break", dest="breaks", action="append", default=[], metavar="LOCATION", help="a function, or FILE:LINE")
    add("--print", dest="prints", action="append", default=[], metavar="EXPR", help="print this at each hit")
    add("--hits", type=int, default=20, metavar="N", help="the most hits shown for one location (20)")
    add("--timeout", type=_positive, metavar="S", help="after S seconds show every thread, and end the program")
    add("--pid", type=int, help="show where a running process and its children stand, and let them go on")
    add("--core", metavar="FILE", help="report on a core dump, and run nothing")
    add("--auto", action="store_true", help="trace only a program that cannot notice it")
    add("--json", action="store_true", help="each report as one line of JSON")
    add("--condensed", action="store_true", help=argparse.SUPPRESS)
    add("--unasked", action="store_true", help="as rtk's own tracing does: show no strings or buffers")
    add("--report-to", help=argparse.SUPPRESS)  # a file that the agent's shell prints as it exits
    add("--dumps-since", type=float, help=argparse.SUPPRESS)  # after a call; the operands are folders
    add("program", nargs=argparse.REMAINDER, metavar="-- PROGRAM ARGS")
    options = parser.parse_args(args)
    options.own = [word for word in args[: len(args) - len(options.program)] if word != "--"]
    options.program = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not (options.program or options.core or options.pid):
        parser.error("name a program, --pid PID or --core FILE")
    if options.pid is not None and (options.program or not 0 < options.pid < 1 << 31):
        parser.error("--pid takes the number of a process, and no program")
    if options.prints and not options.breaks:
        parser.error("--print needs a --break to say where")
    return options


_reporters: list[Reporter] = []


def _reporter(options: argparse.Namespace, stream: int) -> Reporter:
    """The one reporter of this process, made on first use."""
    if not _reporters:
        from rtk.bin.explain import Reporter  # plumbum and pygdbmi, which a program that works never needs

        _reporters.append(Reporter(options.json, options.report_to or stream, options.unasked))
    return _reporters[0]


def main(args: list[str]) -> NoReturn:
    options = _parse(args)
    if options.dumps_since is not None:
        _explain_dumps(options)
    if options.core:
        _explain_core(options)
    if options.pid:
        _explain_process(options)
    from rtk.bin import wrap

    argv = wrap.guarded(options.program)
    search_path = os.environ.get("PATH", os.defpath)
    can_trace = sys.platform == "linux" and which("gdb", search_path) is not None
    path = which(argv[0], search_path)
    executable = examine(path) if path else None
    if options.auto and not (executable and executable.is_plain and executable.has_debug_info):
        become(argv)
    if options.report_to:  # the output may be bound for a pipe or a file, so nothing is condensed
        if can_trace and path and (executable is None or executable.traceable):
            _follow(argv, options)
        become(argv)
    if can_trace and basename(argv[0]) == "cargo":
        _run_cargo(argv, options)
    if executable and executable.sanitized and not options.timeout:
        _condense_sanitizers(argv)
    starts_others = path is not None and (executable is None or is_installed(path, working_dir()))
    if can_trace and starts_others and running() and not (options.condensed or os.isatty(2)):
        _condense_sanitizers([own_executable(), "gdb", "--condensed", *options.own, "--", *argv])
    if can_trace and path and options.breaks and executable and executable.traceable:
        _run_with_breakpoints(path, argv, options)
    if options.breaks:
        say("gdb cannot trace this program here, so it runs without --break")
    if can_trace and path and (executable is None or executable.traceable or options.timeout):
        _follow(argv, options)
    if options.timeout:
        say("gdb cannot trace this program here, so it runs without a report")
        argv = ["timeout", "-k", "1", f"{options.timeout:g}", *argv] if which("timeout", search_path) else argv
    become(argv)


def _run_cargo(argv: list[str], options: argparse.Namespace) -> None:
    """As cargo's runner, so that the options apply to the programs and not to their build."""
    from rtk.bin import wrap
    from rtk.core.gdb import cargo

    if not cargo.has_own_runner(argv, working_dir(), os.environ, os.environ):
        wrap.wrap(cargo.with_runner(argv, [own_executable(), "gdb", *options.own, "--"]))


def _condense_sanitizers(argv: list[str]) -> NoReturn:
    from rtk.bin import wrap
    from rtk.filters.contract import Filter
    from rtk.filters.native.sanitizer import Sanitizer

    wrap.run_filtered(argv, Filter(lambda run: [Sanitizer(run)], data=True), "gdb")


def _run_with_breakpoints(path: str, argv: list[str], options: argparse.Namespace) -> None:
    from rtk.core.gdb.watch import Options, Watch

    reporter = _reporter(options, 2)
    wanted = Options(options.breaks, options.prints, options.hits, options.timeout)
    watch = Watch(wanted, reporter.is_project, lambda kind, report: reporter.tell(kind, report, path))
    note_run()
    if (status := watch.run(path, argv)) is not None:
        end(status)


def _follow(argv: list[str], options: argparse.Namespace) -> NoReturn:
    from rtk.core.gdb.follow import Follower

    def on_crash(pid: int, threads: Sequence[int], signal_info: bytes, handled: bytes) -> None:
        try:
            _reporter(options, 2).dying(pid, threads, signal_info, handled, pid == follower.pid)
        except Exception as error:  # a fault in a report must not cost the program its status
            log.record("a crash report", error)

    def on_hang(pids: Sequence[int]) -> None:
        if not _reporter(options, 2).hung(pids, options.timeout, follower.pid):
            say(f"timed out after {options.timeout:g} s; it cannot be traced here, so its place is not known")

    follower = Follower(on_crash, on_hang)
    note_run()
    status = follower.run(argv, options.timeout)
    if _reporters:
        _reporter(options, 2).finish()
    end(status)


def _explain_core(options: argparse.Namespace) -> NoReturn:
    from rtk.core.gdb import core_file
    from rtk.core.gdb.core_dump import from_core

    reporter, header = _reporter(options, 1), core_file.read(options.core)
    program = next(iter(options.program), header.program if header else "")
    try:
        reporter.tell("crash", from_core(options.core, program, reporter.is_project), program)
    except ValueError as error:
        say(f"{options.core}: {error}")
        end(2)
    end(0)


def _explain_process(options: argparse.Namespace) -> NoReturn:
    """With --timeout, the process is a `timeout` that is about to end its children."""
    from rtk.core.relay import descendants

    root = 0 if options.timeout else options.pid
    if _reporter(options, 1).hung([options.pid, *descendants(options.pid)], options.timeout, root):
        end(0)
    say(f"process {options.pid} is gone, or cannot be traced here; `rtk gdb --timeout S -- COMMAND` needs no attaching")
    end(2)


def _explain_dumps(options: argparse.Namespace) -> NoReturn:
    from rtk.core.gdb import dumps

    names = dumps.naming()
    found = dumps.written_since(options.dumps_since, options.program, names) if names else []
    for dump in found:
        _reporter(options, 1).dumped(dump)
    if found:
        _reporter(options, 1).finish()
    end(0)
