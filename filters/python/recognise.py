"""The output of Python tools, where it can be told by its looks."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser(
        "python.pytest_session.Session", "= test session starts =", "%]\n", "= short test summary info =", "s =", ") =="
    ),
    Recogniser("python.unittest.Unittest", "\nRan ", ") ... ", "\nFAIL: ", "\nERROR: test"),
    Recogniser("python.pylint.Findings", "\n************* Module ", "\nYour code has been rated at "),
    Recogniser("python.pyright.Findings", " - error: ", " - warning: "),
    Recogniser("python.coverage.Report", " Stmts   Miss "),
    Recogniser("python.django.TestDatabases", " test database for alias '", "\nSystem check identified "),
    Recogniser("python.ruff.Findings", "--> ", ".py:", ".pyi:", ".ipynb:", "\nWould reformat: "),
    Recogniser("python.mypy.Findings", ": error: ", ": note: ", proof=r"  \[[a-z-]+\]$| source files?\)?$"),
    Recogniser("python.traceback.Traceback", '  File "'),
)
