"""The .NET tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("dotnet.msbuild.Build", "proj]\n", "proj::Target", "proj : ", ".dll\n", " Error(s)\n", "): error CS",
               proof=r"proj\b|/(?:Debug|Release)/| Warning\(s\)$|\): error CS"),
    Recogniser(
        "dotnet.vstest.VSTest", "(.NETCoreApp,", "(.NETFramework,", ".dll (net", "[xUnit.net ", "\nTotal tests: "
    ),
    Recogniser("dotnet.stack.Trace", ".cs:line ", "\n   at System."),
)  # fmt: skip
