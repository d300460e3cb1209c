"""The JVM's tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("jvm.compiler.Compiler", ".java:", ".kt:", ".kts:"),
    Recogniser("jvm.surefire.Surefire", "Tests run: ", " T E S T S\n"),
    Recogniser("jvm.maven.Maven", "\n[INFO] Scanning for projects...\n", "\n[INFO] BUILD ", "\n[ERROR] [Help 1] ",
               proof=r"^\[INFO\] (?:-{72}$|--- \S+:\S+ |-+< )|\[Help 1\]"),
    Recogniser("jvm.gradle_tests.GradleTests", "\n> Task :", " tests completed, ", "\nBUILD FAILED in "),
    Recogniser("jvm.gradle.Gradle", "\nBUILD SUCCESSFUL in ", "\nBUILD FAILED in ", early=("\n> Task :",),
               proof=r"^> Task :| actionable task|^FAILURE: Build "),
    Recogniser("jvm.junit.Console", "─ JUnit Jupiter ", " tests successful "),
    Recogniser("jvm.stack.Trace", ".java:", ".kt:", ".scala:"),
)  # fmt: skip
