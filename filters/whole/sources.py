"""From a command line to the things in it that print, in their order."""

from __future__ import annotations

from functools import cached_property
from itertools import groupby

from rtk.core.discovery import Discovery
from rtk.core.exclusions import is_excluded, wants_raw
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import SHELLS, launch, shell_script
from rtk.core.shell.programs import program_name
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.filters.choose import filter_for
from rtk.filters.contract import BY_SHAPE
from rtk.filters.table import TOOLS, Call, resolve
from rtk.filters.whole import programs
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.source import COMPUTED, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rtk.core.config import Config
    from rtk.core.discovery import Found
    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script

_MOST_SHELLS = 4  # `bash -c` inside `bash -c`
_PATCHES = frozenset({"diff", "git diff", "git show", "git log"})
_LISTINGS = frozenset({"find", "grep", "rg", "ls"})


class Settings:
    """What the user has a say in."""

    def __init__(self, cwd: str, env: Mapping[str, str], config: Config) -> None:
        self._cwd, self.env, self.config = cwd, env, config
        self.launchers = config.words("hooks.transparent_prefixes")

    @cached_property
    def filter_files(self) -> list[Found]:
        return Discovery(self._cwd, self.env, self.config).filters()

    def leaves_raw(self, step: Step) -> bool:
        return wants_raw(self.env, step.variables) or is_excluded(step.argv, self.config)


def sources(script: Script, steps: list[Step], settings: Settings, depth: int = 0) -> list[Source]:
    if script.problem:
        return [Source(Kind.EXACT)]
    reader = _Reader(script, steps, settings, depth)
    found = reader.sequence(reader.visible, 0)
    if any(step.command.within & {"function", "background"} for step in reader.visible):  # the order is not the text's
        for source in found:
            source.looped = True
    return found


class _Reader:
    def __init__(self, script: Script, steps: list[Step], settings: Settings, depth: int) -> None:
        self._script, self._settings, self._depth = script, settings, depth
        self.visible = [step for step in steps if step.argv and "substitution" not in step.command.within]
        self._substituted = [step for step in steps if step.argv and "substitution" in step.command.within]

    def sequence(self, steps: list[Step], level: int) -> list[Source]:
        """Each stage of a pipeline is a subshell, so its commands share an entry of `scope`."""
        found: list[Source] = []
        upstream: list[Source] = []
        for scope, group in groupby(steps, lambda step: step.command.scope[level : level + 1]):
            members = list(group)
            if not scope:
                found += upstream + [source for step in members for source in self._command(step)]
                upstream = []
            elif not self._follows_pipe(scope[0]) or scope == members[0].command.scope[level - 1 : level]:
                found += upstream
                upstream = self.sequence(members, level + 1)
            elif len(members) == 1 and "loop" not in members[0].command.within - _within(upstream):
                upstream = self._piped(upstream, members[0])
            else:
                upstream = self.sequence(members, level + 1)
                for source in upstream:
                    source.piped = True
        return found + upstream

    def _follows_pipe(self, start: int) -> bool:
        before = self._script.source[:start].rstrip(b" \t\n\\")
        return before.endswith((b"|", b"|&")) and not before.endswith(b"||")

    def _piped(self, upstream: list[Source], step: Step) -> list[Source]:
        name, args = step.name, step.argv[1:]
        if not _outlets(step)[0] or programs.kind_of(name, args) is Kind.SILENT:
            return [Source(Kind.FACTS, step)]  # only the earlier stages' complaints are left
        passes = programs.passes_lines(name, args) and not (_has_patches(upstream) and programs.leaves_gaps(name, args))
        if passes or (_is_listing(upstream) and _keeps_a_listing(name, args)):
            most = programs.most_lines(name, args, piped=True)
            for source in upstream:
                source.piped = True
                if name not in ("tee", "cat", "sort"):
                    only_cut = name in ("head", "tail") and len(upstream) == 1 and not (source.partial or source.looped)
                    source.partial, source.whole_below = True, (most or 0) if only_cut else 0
                if most is not None and not source.looped:
                    source.most_lines = min(most, source.most_lines or most)
            return upstream
        own = self._command(step)
        reads_data = any(source.kind is not Kind.ECHO and source.label != "yes" for source in upstream)
        from_tools = all(source.prints_messages or source.kind is Kind.SELECTED for source in upstream)
        for source in own:
            source.filters_a_tool = any(each.kind is Kind.TOOL or each.filters_a_tool for each in upstream)
            source.numbered |= name in ("grep", "rg", "sed") and any(each.numbered for each in upstream)
            if any(each.kind is Kind.RAW for each in upstream):
                source.kind = Kind.RAW
            elif source.kind is Kind.TOOL and name in ("grep", "rg") and from_tools:
                source.kind = Kind.SELECTED
            elif source.kind is Kind.TOOL and (name in ("grep", "rg") or (reads_data and source.is_unknown)):
                source.kind = Kind.EXACT
            if name == "wc":
                source.most_lines = 1
        return own

    def _command(self, step: Step) -> list[Source]:
        output, errors = _outlets(step)
        if not (output or errors) or step.redefined:
            return [Source(Kind.SILENT, step)]
        if self._settings.leaves_raw(step) and programs.kind_of(step.name, []) not in (Kind.SILENT, Kind.ECHO):
            found = [Source(Kind.RAW, step)]
        else:
            found = self._program(step, _with_known_program(step))
        if found and found[0].kind is Kind.ECHO and self._echoes_text(step):
            found.append(Source(Kind.TEXT, step))
        later = {each.command.joiner for each in self.visible[self.visible.index(step) + 1 :]}
        for source in found:
            source.is_last &= not later and "negation" not in self._script.constructs
            source.succeeded_with_call &= later <= {"&&", "|"} and "negation" not in self._script.constructs
        for source in found if not output else ():
            source.partial = True
            if source.kind is not Kind.TOOL or source.label in _LISTINGS:
                source.kind = Kind.SILENT
        return found

    def _echoes_text(self, step: Step) -> bool:
        """As `echo "$(cat f)"` does, and `echo "$x"` may after `x=$(cat f)`."""
        unknown = [word for word in step.words if word.value is None]
        inside = [each for each in self._substituted if step.words[0].start < each.command.start < step.words[-1].end]
        by_variable = any(word.text.strip('"${}').isidentifier() for word in unknown)
        readers = self._substituted if by_variable else inside[-1:]
        kinds = {programs.kind_of(each.name, each.argv[1:]) for each in readers}
        return bool(kinds & {Kind.TEXT, Kind.EXACT}) or any("$(<" in word.text for word in unknown)

    def _program(self, step: Step, argv: list[str]) -> list[Source]:
        if (inner := inside_rtk(argv)) is not None:
            return self._program(step, inner) if inner and argv[1:2] == ["run"] else [Source(Kind.RAW, step)]
        if argv[0].strip('"')[:1] in ("$", "`") and "/" not in argv[0]:  # it may be `cat` as well as anything
            return [Source(Kind.EXACT, step, label="(variable)")]
        if at := shell_script(argv):
            return self._shell(step, argv[at])
        name, args = program_name(argv[0]), argv[1:]
        if name in SHELLS and step.command.input_text and all(word[:1] == "-" for word in args):
            return self._shell(step, step.command.input_text)
        heredoc = self._script.source.decode("utf-8", "replace") if step.command.has_heredoc else ""
        kind = programs.kind_of(name, args, heredoc)
        if kind is not Kind.SILENT and _user_filter_matches(name, args, self._settings.filter_files):
            return [self._filtered(step, Call(argv, name, args), by_user=True)]
        if started := launch(argv, self._settings.launchers):
            repeats = started.kind == "xargs"
            found = self._program(step, started.argv + ["$@"] * repeats)
            for source in found:
                source.looped |= repeats
                source.cwd = "" if started.moves or started.kind == "remote" else source.cwd
            return found
        if kind:
            source = Source(kind, step, label=name)
            source.files = programs.files_of(name, args) if kind is Kind.TEXT else []
            source.numbered = programs.is_numbering(name, args)
            source.most_lines = programs.most_lines(name, args, piped=False)
            return [source]
        if (call := resolve(argv)) and not TOOLS[call.tool].own:
            return [self._filtered(step, call, by_user=False)]
        kind = programs.kind_without_filter(name, args, Call(argv, name, args).subcommand, declined=False)
        inputs = {each.target.best for each in step.command.redirects if each.operator == "<" and each.target}
        if inputs - {"/dev/null"} and programs.may_print_its_input(argv[0], args, heredoc):
            kind = Kind.EXACT  # as after `cat FILE |`
        return [Source(kind, step, COMPUTED if programs.inline_script(name, args, heredoc) else BY_SHAPE, name)]

    def _filtered(self, step: Step, call: Call, by_user: bool) -> Source:
        call.finished = True
        chosen = filter_for(call, by_user, self._settings.filter_files)
        kind = Kind.TOOL if chosen else programs.kind_without_filter(call.tool, call.args, call.subcommand, True)
        return Source(kind, step, chosen, call.tool if by_user else call.label)

    def _shell(self, step: Step, text: str) -> list[Source]:
        if self._depth >= _MOST_SHELLS:
            return [Source(Kind.EXACT, step)]
        if text[:1] == text[-1:] == '"':  # with a variable in it, the word has kept its quotes
            text = text[1:-1].replace('\\"', '"')
        script = parse(text)
        found = sources(script, follow(script, step.cwd, self._settings.env), self._settings, self._depth + 1)
        for source in found:
            source.looped |= bool(step.command.within & {"loop", "function"})
        return found


def _with_known_program(step: Step) -> list[str]:
    """`$RUN -q` after `RUN="uv run pytest"`."""
    value = step.variables.get(step.argv[0].strip('"${}')) if step.words[0].value is None else None
    return [*value.split(), *step.argv[1:]] if value and value.strip() else step.argv


def _within(found: list[Source]) -> frozenset[str]:
    return found[-1].step.command.within if found and found[-1].step else frozenset()


def _is_listing(upstream: list[Source]) -> bool:
    return len(upstream) == 1 and upstream[0].kind is Kind.TOOL and upstream[0].label in _LISTINGS - {"ls"}


def _has_patches(upstream: list[Source]) -> bool:
    """There a line gets its number, file and commit from those above it, so none between may be missing."""
    return any(source.kind is Kind.TOOL and source.label in _PATCHES for source in upstream)


def _keeps_a_listing(name: str, args: list[str]) -> bool:
    """Sorted by name, or narrowed by a pattern, a list of paths or matches is still that, and every line stays."""
    return (name == "sort" and set(args) <= {"-u"}) or programs.selects_lines(name, args)


def _user_filter_matches(name: str, args: list[str], files: Sequence[Found]) -> bool:
    own = [found for found in files if found.scope != "built-in"]
    if not own:
        return False
    from rtk.filters.declared.catalog import user_filter_matches  # few users have any

    return user_filter_matches(name, args, own)


def _outlets(step: Step) -> tuple[bool, bool]:
    """Whether its standard output, and its standard error, still lead to the model or the pipe."""
    reaches = {"1": True, "2": True}
    for redirect in step.command.redirects:
        if redirect.duplicates:
            reaches[redirect.descriptor] = reaches.get(redirect.target.best if redirect.target else "-", False)
        else:
            shown = bool(redirect.target and redirect.target.best in ("/dev/stdout", "/dev/stderr"))
            both = redirect.operator in ("&>", "&>>", ">&")
            reaches |= dict.fromkeys(("1", "2") if both else (redirect.descriptor,), shown)
    return reaches["1"], reaches["2"]
