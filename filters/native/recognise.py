"""What C and C++ tools print, wherever it turns up."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("native.compiler.Compiler", ": error: ", ": warning: ", ": fatal error: ", proof=r":\d+:\d+: |\[-W"),
    Recogniser("native.linker.Linker", "undefined reference to ", "undefined symbol: "),
    Recogniser("native.sanitizer.Sanitizer", "Sanitizer", ": runtime error: "),
    Recogniser("native.ctest.CTest", "Test project /", "% tests passed", " Test #", " Test  #"),
    Recogniser("native.steps.BuildSteps", "] Building ", "] Compiling ", "] Linking ", "] Built target "),
)
