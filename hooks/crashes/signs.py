"""How shells and runners say that a process has crashed."""

from __future__ import annotations

import re

SIGNALS = {4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV"}
_WORDS = {
    "SIGSEGV": "Segmentation fault|segmentation fault|SEGFAULT|SegFault",
    "SIGABRT": "Aborted|Abort trap|abort|IOT instruction|Subprocess aborted|Child aborted",
    "SIGBUS": "Bus error|bus error",
    "SIGFPE": "Floating[ -]point exception|floating point exception|NUMERICAL|Numerical",
    "SIGILL": "Illegal instruction|illegal hardware instruction|ILLEGAL",
}
_WORD = "(?:" + "|".join(_WORDS.values()) + ")"
_NAME = "(?:" + "|".join(SIGNALS.values()) + ")"
_STATUS = "(?:" + "|".join(str(128 + number) for number in SIGNALS) + ")"
_HINTS = "egmentation f|SEGFAULT|SegFault|bort|us error|point exc|NUMERICAL|llegal |ILLEGAL|SIG|Error 13|IOT ".split(
    "|"
)
_FORMS = (
    rf"\S{{1,200}}: line \d+: +\d+ {_WORD}\b",  # bash
    rf"\S{{0,200}}sh(?::\d+)?: (?:\d+ )?{_WORD}\b",
    rf"(?!Aborted$|abort$){_WORD}(?:: \d+)?(?: +\(core dumped\)|$)",  # dash; bare "Aborted" is a prompt's word too
    rf"g?make(?:\[\d+\])?: \*\*\* \[.*\] (?:{_WORD}|Error {_STATUS})\b",
    rf"\s*\d+ - \S.* \({_WORD}\)",  # ctest
    rf" *\d+/\d+ Test +#\d+: .*\*\*\*Exception: +{_WORD}",
    rf"FAIL #\d+ .*\(Exception: {_WORD}",  # the same, condensed
    rf" *\d+/\d+ .* killed by signal \d+ {_NAME}",  # meson
    rf"(?:error:| ) .*\(signal: \d+, {_NAME}\b",  # cargo
    rf"\S+-[0-9a-f]{{16}}.* died \(signal: \d+, {_NAME}\b",  # the same, as the exit trap has condensed it
    rf" +{_NAME} \[ *[\d.]+s\] ",  # nextest
    rf"Fatal Python error: {_WORD}",
    rf"E? *[\w.]+: Command .* died with <Signals\.{_NAME}",
    rf"(?:npm (?:ERR!|error) signal|.*\bCommand (?:failed|was killed) with (?:signal )?\"?) ?{_NAME}",
    rf"rtk: (?:a program|\S+) was killed by {_NAME}",
)
_MOST_SEARCHED = 200_000
_SELF_EXPLAINED = ("rtk gdb: ", "Sanitizer: ", "\ngoroutine ", "JavaScript heap out of memory")


def in_output(output: str) -> tuple[str, str] | None:
    """The signal, and the line that tells of it."""
    if not any(hint in output for hint in _HINTS):
        return None
    sign = re.compile("|".join(_FORMS))
    for line in output[-_MOST_SEARCHED:].splitlines():
        if len(line) < 2000 and any(hint in line for hint in _HINTS) and (found := sign.match(line)):
            return _signal_in(found[0]), line
    return None


def _signal_in(text: str) -> str:
    """The last that is named, since a test may have such a word in its name."""
    named = [
        (found.end(), name)
        for number, name in SIGNALS.items()
        for found in re.finditer(f"{_WORDS[name]}|{name}|Error {128 + number}", text)
    ]
    return max(named)[1]


def in_status(status: int | None) -> str | None:
    return SIGNALS.get((status or 0) - 128)


def is_explained(output: str) -> bool:
    return any(mark in output for mark in _SELF_EXPLAINED)
