"""Feeds transcripts to a bill, row by row, and replays their shell output through the filters on the way."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from rtk.core.clients import CLIENTS
from rtk.hooks.clients.base import client_named
from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.readers.base import Row, reader_of
from rtk.hooks.cost.usage import Arrived
from rtk.hooks.turns.learning import transcripts
from rtk.hooks.turns.learning.calls import PastCall

Saving = Callable[[PastCall], float]
"""The part of a call's output that rtk would cut."""

# Filtering is slow, so past this much work only an even sample of the calls is replayed. Work is in characters.
_MOST_WORK = 24 << 20
_FIRST_WORK = 2 << 20
_WORK_OF_A_CALL = 2000
_LEAST_OUTPUT = 200  # characters; there is next to nothing to cut from less


class Reading:
    def __init__(self, bill: Bill, saving: Saving) -> None:
        self._bill, self._saving = bill, saving
        found = {name: transcripts.find([profile]) for name, profile in CLIENTS.items() if reader_of(name)}
        self._clients = {path: name for name, sizes in found.items() for path in sizes}
        self.sizes = {path: size for sizes in found.values() for path, size in sizes.items()}
        self.is_sampled = False
        self._bytes_read = self._work = 0
        self._replayed = self._cut = 0.0  # characters

    def read(self, path: Path, report: transcripts.Report) -> None:
        client = client_named(self._clients[path])
        transcript = transcripts.Transcript(path)
        transcript.read_as(client)
        reader_class = reader_of(client.name)
        assert reader_class, "only such clients' files are found"
        reader = reader_class(client.name, path, transcript.project, self._bill)
        try:
            for line in self._whole(transcript.rows(reader.query, report)):
                try:
                    row: Row = reader.unwrap(json.loads(line.decode(errors="replace").removeprefix("\ufeff")))
                    reader.read(row)
                except transcripts.UNREADABLE:
                    self._bill.damaged_rows += 1
                    continue
                if reader.active and any(mark in line for mark in client.row_marks):
                    with contextlib.suppress(*transcripts.UNREADABLE):  # most such rows are about no shell call
                        for call in client.calls_in(row, transcript):
                            self._replay(call, reader.active.arrived)
        finally:
            reader.finish()

    def _whole(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        """Without blank lines. Of a line that is too long only the first piece comes, so it is one damaged row."""
        is_rest = False
        for line in lines:
            self._bytes_read += len(line)
            if not (is_rest or line.isspace()):
                yield line
            is_rest = len(line) == transcripts.LONGEST_ROW and not line.endswith(b"\n")

    def _replay(self, call: PastCall, arrived: Arrived) -> None:
        size = len(call.output)
        arrived.shell_output += size
        if size < _LEAST_OUTPUT or call.condensed:
            return
        if self._work > _FIRST_WORK + self._bytes_read * self._work_for_a_byte:
            self.is_sampled = True
            arrived.condensable += size * self._cut / self._replayed
            return
        cut = size * self._saving(call)
        arrived.condensable += cut
        self._work += size + _WORK_OF_A_CALL
        self._replayed += size
        self._cut += cut

    @cached_property
    def _work_for_a_byte(self) -> float:
        return _MOST_WORK / max(1, sum(self.sizes.values()))
