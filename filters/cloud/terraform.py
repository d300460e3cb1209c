"""`plan`, `apply` and `destroy` of terraform and tofu. Every change stays; progress, padding and advice go."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.table import Call

_ADDRESS = r'(?:[\w.-]++|\["[^"]*+"\]|\[\d++\])++(?: \(deposed object \w+\))?'
_ID = r"(?: \[id=.*\])?$"
_REFRESHED = Pattern(rf"{_ADDRESS}: (?:Refreshing state\.\.\.|Reading\.\.\.|Read complete after \w+){_ID}")
_WAITING = Pattern(rf"({_ADDRESS}): Still \w+\.\.\. \[.*elapsed\]$")
_STARTED = Pattern(rf"({_ADDRESS}): (?:Creating|Modifying|Destroying)\.\.\.{_ID}")
_DONE = Pattern(rf"({_ADDRESS}): (?:Creation|Modifications|Destruction) complete after \w+{_ID}")
_ADVICE = Pattern(
    r"(?:Terraform|OpenTofu) (?:used the selected providers to generate|has compared your real infrastructure) "
    r"|(?:Terraform|OpenTofu) will perform the following actions:$|Note: You didn't use the -out option |─{20,}$"
)
_REST_OF_ADVICE = Pattern(  # it is wrapped to the width of the terminal
    r"(?:(?:the|following|execution|plan\.|Resource|actions|are|indicated|with|symbols:|configuration|and|found|no"
    r"|differences,|so|changes|needed\.|can't|guarantee|to|take|exactly|these|if|you|run"
    r"|\"\w+|apply\"|now\.)(?: |$))++$"
    r"| {0,2}(?:[-+~]|-/\+|\+/-|<=) (?:create|destroy|update|read)[a-z ()>-]*$"
)
_RESOURCE = Pattern(r"  # \S.* (?:will be|must be|has (?:changed|moved|been)|is tainted)|Changes to Outputs:$")
_BODY = Pattern(r"  |[-+]/[-+] | <= ")
_OPENING = Pattern(r' {0,2}(?:[-+~]|-/\+|\+/-|<=) (?:resource|data) "[^"]+" "[^"]+" \{$')
_PADDED = Pattern(r'( *+(?:[-+~] )?(?:[\w-]++|"[^"]*+")) ++= ')
_UNKNOWN = Pattern(r"( *\+ )([\w-]+(?:, [\w-]+)*) = \(known after apply\)$")
_HIDDEN = Pattern(r" +# \(\d+ unchanged \w+ hidden\)$")
_HEREDOC_ENDS = Pattern(r" *EOT\b")
_BOX = Pattern(r"│(?: |$)")


def select(call: Call) -> Filter | None:
    flags = {"-" + word.lstrip("-").partition("=")[0] for word in call.rest if word.startswith("-")}
    is_saved_plan = bool(call.rest) and not call.rest[-1].startswith("-") and "=" not in call.rest[-1]
    asks = call.subcommand != "plan" and "-auto-approve" not in flags and not is_saved_plan
    return None if (asks and not call.finished) or flags & {"-json", "-help", "-h"} else Filter(lambda run: [Plan(run)])


class Plan(Condenser):
    opens = rf"{_ADDRESS}: |Terraform |OpenTofu |Note: |─|╷|  # |Changes to |$"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._unfinished: dict[str, str] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_REFRESHED):
            return ()
        if found := lines.match(_STARTED) or lines.match(_WAITING):
            self._unfinished[found[1]] = found[0]
            return ()
        if found := lines.match(_DONE):
            self._unfinished.pop(found[1], None)
            return [found[0]]
        if lines.match(_ADVICE):
            lines.take_while(_REST_OF_ADVICE)
            return ()
        if _RESOURCE.match(lines.peek() or ""):
            return _change([lines.next(), *_body(lines)])
        line = lines.next()
        if line == "╷" and (box := lines.take_while(_BOX)):
            lines.at += lines.peek() == "╵"
            return [row[2:] for row in box if row[2:].strip()]
        return None if line else ()

    def finish(self) -> Iterable[str]:
        """What was begun and never completed has failed, or was under way when the tool was stopped."""
        return self._unfinished.values()


def _body(lines: Lines) -> list[str]:
    """A blank line may stand between two blocks of one resource."""
    body = lines.take_while(_BODY)
    while lines.peek() == "" and (lines.peek(1) or "").startswith("      "):
        body += [lines.next(), *lines.take_while(_BODY)]
    return body


def _change(lines: list[str]) -> list[str]:
    """The heading says what the line that opens the resource would."""
    shown: list[str] = []
    in_heredoc = opened = False
    for line in lines:
        if in_heredoc:
            in_heredoc = not _HEREDOC_ENDS.match(line)
        elif _OPENING.match(line):
            opened = True
            continue
        elif not line or _HIDDEN.match(line) or (opened and line == "    }"):
            continue
        else:
            if padded := _PADDED.match(line):
                line = f"{padded[1]} = {line[padded.end() :]}"
            in_heredoc = "<<-EOT" in line
            if line.lstrip().startswith("- "):
                line = line.removesuffix(" -> null")
        line = line.removeprefix("    ") if opened else line
        unknown, before = _UNKNOWN.match(line), _UNKNOWN.match(shown[-1]) if shown else None
        if unknown and before and unknown[1] == before[1] and not in_heredoc:
            shown[-1] = f"{before[1]}{before[2]}, {unknown[2]} = (known after apply)"
        else:
            shown.append(line.lstrip() if line.startswith("  # ") and not opened else line)
    return shown
