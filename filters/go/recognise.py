"""Go's tools and panics, in the output of any command."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

_TEST_OR_PACKAGE = (
    r"(?:=== RUN  |--- FAIL:|--- PASS:) (?:Test|Example|Fuzz|Benchmark)|\[(?:no test files|\w+ failed)\]$"
    r"|^(?:ok  |FAIL)\t(?:[\w.-]++/\S++\t\d++\.\d{3}s|\S++\t\(cached\))|\tcoverage: "
)
_COMPILER_OR_LINTER = (
    r"^# \S.*\n(?:vet: )?[^\s:]+\.go:\d|^go: downloading |^\d+ issues:$|\)\n.*\n[ \t]*+\^$|^\thave \("
    r"|\.go:\d+:\d+: (?:undefined: |cannot use |declared and not used|syntax error: |expected '|\S+ undefined \()"
)

RECOGNISERS = (
    Recogniser("go.gotest.GoTest", "=== RUN   ", "--- FAIL: ", "--- PASS: ", "\nok  \t", "\nFAIL\t", "\n?   \t",
               proof=_TEST_OR_PACKAGE),
    Recogniser("go.stacks.Goroutines", "\ngoroutine "),
    Recogniser("go.stacks.Races", "\nWARNING: DATA RACE"),
    Recogniser("go.findings.Findings", ".go:", "\ngo: downloading ", proof=_COMPILER_OR_LINTER, by_shape=True),
)  # fmt: skip
