"""The Elixir tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("elixir.compiler.Compiler", " (.ex)\n", "└─ lib/", "└─ test/"),
    Recogniser("elixir.exunit.ExUnit", "\nRunning ExUnit ", "s sync)\n", "\n     stacktrace:\n"),
    Recogniser("elixir.stack.Trace", "  (elixir 1.", "  (stdlib ", "  (phoenix"),
    Recogniser("elixir.tasks.Dependencies", "\nResolving Hex ", " (Hex package)\n"),
    Recogniser("elixir.tasks.Credo", "\n┃ [", " mods/funs, found "),
)
