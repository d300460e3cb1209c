"""The condensers that a filter file can name under `shapes`."""

from __future__ import annotations

ANY = "any"
"""Every ecosystem's recognisers, for a command that runs the project's own scripts."""

SHAPES = {  # name: (module under rtk.filters, class)
    "apt": ("system.apt", "Apt"),
    "build-steps": ("native.steps", "BuildSteps"),
    "cmake": ("native.cmake", "Configure"),
    "compiler": ("native.compiler", "Compiler"),
    "ctest": ("native.ctest", "CTest"),
    "linker": ("native.linker", "Linker"),
    "make": ("native.make", "Make"),
    "poetry": ("python.poetry", "Operations"),
    "sanitizer": ("native.sanitizer", "Sanitizer"),
    "unittest": ("python.unittest", "Unittest"),
    "yarn": ("js.yarn", "Yarn"),
}
