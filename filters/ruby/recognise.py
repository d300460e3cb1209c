"""The Ruby tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("ruby.rspec.RSpec", " (files took ", " examples, ", "     Failure/Error: "),
    Recogniser("ruby.minitest.Minitest", "\n# Running:\n", " assertions/s.\n", " skips\n"),
    Recogniser("ruby.rubocop.RuboCop", "\nOffenses:\n", " inspected, ", proof=r":\d+: [IRCWEF]: | inspected, "),
    Recogniser("ruby.bundler.Bundler", "\nBundle complete! ", "\nBundle updated!", "\nFetching gem metadata "),
    Recogniser("ruby.stack.Trace", "\n\tfrom "),
)
