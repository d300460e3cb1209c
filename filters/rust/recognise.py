"""Rust's tools and panics, in the output of any command."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("rust.nextest.Nextest", " Nextest run ID ", "\n    Starting ", "\n     Summary ["),
    Recogniser("rust.libtest.Libtest", "\nrunning ", "\ntest result: ", "\n     Running "),
    Recogniser("rust.crash.CrashedBinary", "didn't exit successfully: "),
    Recogniser(
        "rust.build.Build",
        " target(s) in ",
        "\nerror: could not compile ",
        "\nerror: failed to ",
        " Downloaded ",
        ".rs:",
        early=("\n   Compiling ", "\n    Checking ", "\n    Finished "),
        label="cargo: ",
    ),
    Recogniser("rust.panic.Panics", "RUST_BACKTRACE=", "tack backtrace:"),
    Recogniser("rust.rustfmt.FormatDiffs", "\nDiff in "),
)
