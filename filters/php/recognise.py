"""The PHP tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("php.phpunit.PHPUnit", " by Sebastian Bergmann ", "\nOK (", ", Assertions: "),
    Recogniser("php.collision.Collision", "\n   PASS  Tests\\", " assertions)\n  Duration: "),
    Recogniser("php.composer.Composer", "\nPackage operations: ", "\nLock file operations: ", " autoload files\n"),
)
