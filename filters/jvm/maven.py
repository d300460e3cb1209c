"""Maven: the steps that went as usual, the downloads and the closing advice go."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.jvm.compiler import Compiler
from rtk.filters.jvm.stack import Trace
from rtk.filters.jvm.surefire import Surefire
from rtk.filters.shapes.text import plural
from rtk.filters.shapes.verdict import Concluding
from rtk.filters.table import Call

_UNTOUCHED = ("-X", "--debug", "-v", "-h", "-DforceStdout")
_SERVES = Pattern(r"(?:\S*:)?(?:run|run-war|start|dev|devmode|watch|java|exec)$|help:|archetype:|release:")

_STEPS = "|".join(
    [
        r"Scanning for projects\.\.\.|Reactor Build Order:|Reactor Summary(?: for .*)?:|(?=.{72}$).* {2}\[[a-z-]+\]",
        r"-{20,}|-+< \S+ >-+|-+\[ [\w-]+ \]-+|(?:>>>|<<<) .* @ \S+ (?:>>>|<<<)|Total time: .*|Finished at: .*",
        r"Download(?:ing|ed) from \S+: \S+(?: \([^()]*\))?|Deleting \S+/target|Executing tasks|Executed tasks",
        r"Copying \d+ resources?(?: from .* to .*)?|skip non existing resourceDirectory .*",
        r"Using '[\w-]+' encoding to copy filtered (?:resources|properties files)\.",
        r"Recompiling the module because of .*|Changes detected - recompiling the module!(?: :\w+)?",
        r"Compiling \d+ source files? (?:with javac \[.*\] )?to \S+|Nothing to compile - all classes are up to date\.?",
        r"No sources to compile|Using (?:auto detected|configured) provider \S+|Surefire report directory: \S+",
        r"Rule \d+: \S+ passed|no known issue with \S+(?: \(.*\))?|argLine set to .*",
        r"Skipping remote resources execution\.",
    ]
)
_TRANSFER = r"(?:(?:Progress \(\d+\): [^\r]*| *)\r)*+(?:Download(?:ing|ed) from \S+: \S+(?: \([^()]*\))? *)?"
_ADVICE = (
    r"-> \[Help \d\]|\[Help \d\] http://cwiki\.apache\.org/\S+|COMPILATION (?:ERROR|WARNING) : "
    r"|To see the full stack trace of the errors, re-run Maven with the -e switch\."
    r"|Re-run Maven using the -X switch to enable full debug logging\."
    r"|For more information about the errors and possible solutions, please read the following articles:"
    r"|(?:Please refer to|See) dump files \(if any exist\) .*"
    r"|After correcting the problems, you can resume the build with the command"
)
_NOISE = Pattern(rf"(?:\[INFO\](?: (?:{_STEPS})?)?|\[(?:ERROR|WARNING)\](?: (?:{_ADVICE})?)?|{_TRANSFER})$")
_PROJECT = Pattern(r"\[INFO\] -+< \S+ >-+$")
_TITLE = Pattern(r"\[INFO\] (?:Building (?!\w+: )\S.*|  from \S+\.xml)$")
_GOAL = Pattern(r"\[INFO\] --- ([\w.-]+):[\w.-]+:([\w-]+) \([^()]*\) @ (\S+) ---$")
_MODULE = Pattern(r"\[INFO\] (?=.{52})(\S.*?) (?:\.++ )?(SUCCESS|FAILURE|SKIPPED)(?: \[ *[\d.,:]+ (?:s|min|h)\])?$")
_VERDICT = Pattern(r"\[INFO\] (BUILD (?:SUCCESS|FAILURE))$")
_PACKAGED = Pattern(r"\[INFO\] (Building \w+: )(\S.*)")
_ENCODING = Pattern(r"\[WARNING\] .*, i\.e\. build is platform dependent!$")
_SELF_EVIDENT = Pattern(r"\[INFO\] (?: T E S T S$|Building \w+: |Tests are skipped)|-{55}$|\[\w+\] \S+\.(?:java|kt):")
_RESUME = Pattern(r"\[ERROR\]   (mvn <\w+> -rf \S+)$")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or any(_SERVES.match(word) for word in call.args if word[:1] != "-"):
        return None
    return Filter(lambda run: [Compiler(run), Surefire(run), Maven(run), Trace(run)], by_shape=True)


class Maven(Concluding):
    opens = r"$|\[(?:INFO|WARNING|ERROR)\]|Download(?:ing|ed) from |Progress \("

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._warnings: set[str] = set()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if verdict := lines.match(_VERDICT):
            self.conclude(verdict[1], green=verdict[1].endswith("SUCCESS"))
            return ()
        if modules := lines.take_while(_MODULE):
            return [self.run.in_sight(_reactor(modules))]
        if packaged := lines.match(_PACKAGED):
            return [packaged[1] + self.run.relative(packaged[2])]
        if resume := lines.match(_RESUME):
            return [*self.flush(), f"to resume: {resume[1]}"]
        if warning := lines.match(_ENCODING):
            known = warning[0] in self._warnings
            self._warnings.add(warning[0])
            return () if known else [warning[0]]
        if lines.match(_PROJECT):
            lines.take_while(_TITLE)
            return ()
        if goal := lines.match(_GOAL):
            self._skip_noise(lines)
            following = lines.peek() or ""
            ends = not following or any(each.match(following) for each in (_GOAL, _PROJECT, _MODULE, _VERDICT))
            obvious = _SELF_EVIDENT.match(following) or _ENCODING.match(following)
            return () if ends or obvious else [f"--- {goal[1]}:{goal[2]} @ {goal[3]}"]
        if lines.peek() == "" and not (lines.peek(1) or "").startswith("[INFO]"):
            return None
        return () if self._skip_noise(lines) else None

    @staticmethod
    def _skip_noise(lines: Lines) -> bool:
        start = lines.at
        while (line := lines.peek()) is not None and _NOISE.match(line) and not _PROJECT.match(line):
            lines.next()
        return lines.at > start

    def awaits(self, partial: str) -> bool:
        return partial.lstrip().startswith("Progress (")


def _reactor(rows: list[str]) -> str:
    outcomes: dict[str, list[str]] = {}
    for found in filter(None, map(_MODULE.match, rows)):
        outcomes.setdefault(found[2], []).append(found[1])
    passed = [f"SUCCESS: {plural(len(names), 'module')}"] if (names := outcomes.pop("SUCCESS", [])) else []
    return "; ".join([*(f"{outcome}: {', '.join(names)}" for outcome, names in outcomes.items()), *passed])
