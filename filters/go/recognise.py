"""Go's tools and panics, in the output of any command."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("go.gotest.GoTest", "=== RUN   ", "--- FAIL: ", "--- PASS: ", "\nok  \t", "\nFAIL\t", "\n?   \t"),
    Recogniser("go.stacks.Goroutines", "\ngoroutine "),
    Recogniser("go.stacks.Races", "\nWARNING: DATA RACE"),
    Recogniser("go.findings.Findings", ".go:", "\ngo: downloading "),
)
