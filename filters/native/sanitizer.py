"""Reports of the Address, Leak, Thread, Memory and UndefinedBehavior sanitizers.

Symbolizing takes time, so a report comes in pieces. Its parts are taken one by one while a report is open.
"""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.native.sources import is_native, is_system
from rtk.filters.shapes.stack import Frame, folded

_RULE = Pattern(r"={18}(?:={47})?$|\w{1,20}Sanitizer:DEADLYSIGNAL$")
_HEADER = Pattern(r"(?:==\d++==)?((?:ERROR|WARNING): \w{1,20}Sanitizer: .*)")
_UNDEFINED = Pattern(r"([^\s:][^:]{0,500}+)(:\d++:\d++: runtime error: .*)")
_FRAME = Pattern(r" {4}#\d++ (?:0x[0-9a-f]++ ++(?:in )?)?(.*)")
_SUMMARY = Pattern(r"SUMMARY: \w{1,20}Sanitizer: (.*)")
_SHADOW = Pattern(
    r"Shadow bytes around the buggy address:$|(?:  |=>)0x[0-9a-f]++:[ \[\]0-9a-f]++$|Shadow byte legend \(one shadow"
    r"|  [A-Z][A-Za-z ]{5,24}: ++[0-9a-f]{2}(?: 0[2-7])*+ ?$"
)
_ADVICE = Pattern(
    r"$|==\d++==ABORTING$|\w{1,20}Sanitizer can not provide additional info\.$"
    r"|HINT: this may be a false positive if your program uses some custom stack unwind mechanism"
    r"| {6}\(longjmp and C\+\+ exceptions \*are\* supported\)$"
    r"|==\d++==Register values:$|(?: *+r\w{1,2} = 0x[0-9a-f]{16})++ *$"
)
_ACCESS = Pattern(
    r"==\d++==(?:The signal|Hint)|(?:READ|WRITE) of size \d|(?:Address )?0x[0-9a-f]++ is located "
    r"|  (?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite) of size \d|  Location is |  Thread T\d|  Mutex M\d"
    r"|  This frame has \d| {4}\[\d++, \d++\) '|  Cycle in lock order graph: | {4}Hint: use TSAN_OPTIONS"
)
_MACHINE_STATE = Pattern(
    r"^==\d++==| at pc 0x\w++ bp 0x\w++ sp 0x\w++|pc 0x\w++ bp 0x\w++ sp 0x\w++ | \(pid=\d++\)|tid=\d++, "
    r"|(?<=\d) at 0x[0-9a-f]++| \[0x\w++,0x\w++\)| \([\w.-]{1,200}+\+0x[0-9a-f]++\)$"
)
_AFTER_HEADER = Pattern(r"(?:READ|WRITE) of size \d++ at 0x|0x[0-9a-f]++ is located |SUMMARY: AddressSanitizer: ")
_MODULE = Pattern(r"\(([^()]*)\+0x[0-9a-f]++\)$")
_STARTUP = ("_start", "__libc_start", "start_thread", "clone", "__clone", "__GI___clone", "asan_thread_start")
_RUNTIME = ("__interceptor_", "___interceptor_", "__asan", "__tsan", "__sanitizer", "__GI_", "__libc_", "__pthread_")


class Sanitizer(Condenser):
    opens = "|".join(part.source for part in (_RULE, _HEADER, _UNDEFINED, _FRAME, _SUMMARY, _ACCESS, _SHADOW))

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._open = self._headless = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown = self._header(lines)
        if shown is not None:
            self._headless = False
        elif self.run.partial and not self._open and _AFTER_HEADER.match(lines.peek() or ""):  # as after `| tail`
            self._open = self._headless = True
        if shown is None and self._open:
            shown = self._part(lines)
        if shown is not None and self._open:
            lines.take_while(_ADVICE)
        return shown

    def _header(self, lines: Lines) -> list[str] | None:
        start = lines.at
        if (found := lines.match(_UNDEFINED)) and is_native(found[1]):
            following = lines.peek() or ""
            self._open = bool(_FRAME.match(following) or _SUMMARY.match(following))
            return [self.run.relative(found[1]) + found[2]]
        lines.at = start
        lines.match(_RULE)
        lines.match(_RULE)
        if found := lines.match(_HEADER):
            self._open = True
            return [_MACHINE_STATE.sub("", found[1])]
        lines.at = start
        return None

    def _part(self, lines: Lines) -> list[str] | None:
        if stack := lines.take_while(_FRAME):
            return [f" {line}" for line in self._stack(stack)]
        if summary := lines.match(_SUMMARY):
            self._open = False
            if lines.take_while(_SHADOW):
                lines.take_while(_ADVICE)
            elif "ThreadSanitizer" in summary[0]:
                lines.match(_RULE)
            elif (lines.peek() or "").endswith("==ABORTING"):
                lines.match(_ADVICE)
            is_news = self._headless or " leaked in " in summary[1]  # any other repeats the header and a frame
            return [summary[0]] if is_news else []
        if _ACCESS.match(lines.peek() or ""):
            return [_MACHINE_STATE.sub("", lines.next().strip())]
        return None

    def _stack(self, lines: list[str]) -> list[str]:
        texts = [found[1] for found in map(_FRAME.match, lines) if found]
        while len(texts) > 1 and texts[-1].startswith(_STARTUP):
            texts.pop()
        return folded([self._frame(text) for text in texts], keep=0)

    def _frame(self, text: str) -> Frame:
        """`function path:line:column (module+offset) (BuildId: ...)`, where any part may be missing."""
        text = text.partition(" (BuildId: ")[0]
        module = _MODULE.match(text[text.rfind("(") :])
        text = text.removesuffix(module[0]).rstrip() if module else text
        split = text.find(" /") if " /" in text else text.rfind(" ")  # a C++ signature has spaces, and so may a path
        function, place = text[:split], text[split + 1 :]
        path, *numbers = place.split(":")
        if split < 0 or not (numbers and numbers[0].isdigit()):
            function, path, place = text.removesuffix(" <null>"), module[1] if module else "", ""
        path = self.run.relative(path)
        library = is_system(path) or function.startswith(_RUNTIME) or path.startswith(("libtsan.", "libc."))
        function = function.removeprefix("__interceptor_").removeprefix("<null>")
        if library and function:
            return Frame(function, library=True)
        if place:
            return Frame(f"{path}:{numbers[0]} {function}")
        offset = f"({self.run.relative(module[0][1:])}" if module else ""
        return Frame(f"{function} {offset}".strip(), library)
