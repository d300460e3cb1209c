"""What both drivers share: the script that the mock model follows, and the network namespace."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Script:
    """The calls that the mock model makes, and what came back for each."""

    turns: list[tuple[str, list[Json]]]  # each prompt, and the calls that answer it
    calls: list[Json] = field(default_factory=list)  # of the prompts that have been sent
    results: list[Json] = field(default_factory=list)
    last_request: Json = field(default_factory=dict)

    @classmethod
    def parse(cls, steps: list[str], shell_input: Callable[[str], Json]) -> Script:
        turns: list[tuple[str, list[Json]]] = []
        for text in steps:
            step = json.loads(text) if text.startswith('{"') else shell_input(text)
            if list(step) == ["prompt"]:
                turns.append((step["prompt"], []))
                continue
            if not turns:
                turns.append(("Go.", []))
            turns[-1][1].append(step)
        return cls(turns)

    def prompts(self) -> Iterator[str]:
        for prompt, calls in self.turns:
            self.calls += calls
            yield prompt

    @property
    def finished(self) -> bool:
        """A call that starts a subagent has no output, since the next calls go to the subagent."""
        all_made = len(self.results) == sum(len(calls) for _, calls in self.turns)
        return all_made and all("output" in result for result in self.results[-1:])

    def advance(self, request: Json, reply: Json) -> Json | None:
        """File `reply` under the call in flight; return the next call, if any."""
        self.last_request = request
        if self.results and "output" not in self.results[-1]:
            self.results[-1].update(reply)
        if len(self.results) == len(self.calls):
            return None
        self.results.append({"input": self.calls[len(self.results)]})
        return self.calls[len(self.results) - 1]


def tool_and_input(call: Json, shell_tool: str) -> tuple[str, Any]:
    beside_the_name = {key: value for key, value in call.items() if key != "tool"}
    return call.get("tool", shell_tool), call.get("input", beside_the_name)


def go_offline() -> None:
    """Start this program again in a network namespace that has only loopback."""
    network = os.readlink("/proc/self/ns/net")
    if os.environ.setdefault("RTK_DRIVE_OUTER_NET", network) == network:
        user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", "--net", *user, sys.executable, *sys.argv])
    subprocess.run([shutil.which("ip") or "/usr/sbin/ip", "link", "set", "lo", "up"], check=True)
