"""The text of an issue or comment, without what the forge hides and without the boilerplate of review bots."""

from __future__ import annotations

from rtk.filters.contract import Pattern

_FENCE = Pattern(r"\s*+(?:[-*>] )*+\s*+(`{3,}+|~{3,}+)([^`]*)$")
_OPENS_COMMENT = Pattern(r"(?:> ?)*+ {0,3}<!--(?!.*-->)")
_OPENS_DETAILS = Pattern(r"(?:> ?)*+ {0,3}<details>")
_STOCK_SECTION = Pattern(
    r"<summary>\W{0,6}(?::\w+: )?(?:Analysis chain|Finishing [Tt]ouches|Share|Tips|Autofix(?: \(Beta\))?|Review info"
    r"|Recent review info|Run configuration|Learnings used|New features to boost your workflow:"
    r"|Dependabot commands and options|About Codex in GitHub) ?</summary>"
)
_STOCK_LINE = Pattern(
    r"(?:> ?)*+(?:<su[bp]>)?\W{0,4}(?:"
    r"Carefully review the code before committing\. Ensure that it accurately replaces "
    r"|Thanks for using \[CodeRabbit\]|Comment `@coderabbitai help` |Tip: You can c\w+ (?:your own|this) "
    r"|Bugbot Autofix is OFF\. |Written by \[Cursor Bugbot\]"
    r"|Flags with carried forward coverage won't be shown\. |Have feedback on the report\? "
    r'|<?a href="[^"]*+"[^>]*+>Add Copilot custom instructions</a>'
    r"|Dependabot will resolve any conflicts with this PR as long as you don't alter it "
    r"|/{2}\]: # \()"
)
_CODE_SPAN = r"(?P<code>`++[^`]*+`*+)"
_INLINE = Pattern(  # code, a comment, a button, a badge, a link that tracks
    _CODE_SPAN + r"| ?<!--(?:(?!-->|<!--).)*+-->"
    r"|(?:<p>|&nbsp;)?<a href=\"[^\"]*+\"[^<>]*+><picture>(?:<(?:source|img) [^<>]*+>)++</picture></a>(?:</p>)?"
    r"|\[!\[(?P<badge>[^][]*+)\]\(https://[^)\s]*?(?:badge|shields\.io)[^)\s]*+\)\]\([^)\s]*+\)"
    r"|(?<!!)\[(?P<linked>[^][]++)\]\(https://(?:\w+\.)?(?:codecov\.io|coderabbit\.ai)/[^)\s]*?utm_[^)\s]*+\)"
)
_PADDING = Pattern(_CODE_SPAN + r"|(?<= ) ++(?=\|)|(?<=---)-++(?=:? ?\|)")


class Markdown:
    """Code stays exact, with any comment that is in it. What has no end stays too.

    `hid` says whether more than white space has gone, so that the caller must store the whole.
    """

    def __init__(self) -> None:
        self.hid = False
        self._fence = ""
        self._after_blank = True

    def visible(self, body: list[str]) -> list[str]:
        """May be called again with the lines that follow."""
        lines = [line.removesuffix("\r") for line in body]  # the web form sends CRLF
        shown: list[str] = []
        at = 0
        closed = True  # after one comment or section without an end, the search is not repeated
        while at < len(lines):
            line, start = lines[at], at
            at += 1
            if self._is_code(line):
                shown.append(line)
                self._after_blank = False
                continue
            text = line
            if closed and (hidden := _hidden(lines, start)):
                closed = hidden[0] > start
                at, text = hidden if closed else (at, line)
            if not text.startswith(("    ", "\t")):
                text = "" if _STOCK_LINE.match(text) else _INLINE.sub(lambda found: _kept(found.groups()), text)
            changed = text != line or at > start + 1
            self.hid |= changed
            blank = not text.strip()
            if not (blank and (changed or self._after_blank)):
                shown.append(_PADDING.sub(lambda found: found[1] or "", text) if text.startswith("|") else text)
                self._after_blank = blank
        return shown

    def _is_code(self, line: str) -> bool:
        fence = _FENCE.match(line)
        if not self._fence:
            self._fence = fence[1] if fence else ""
            return bool(fence)
        if fence and fence[1].startswith(self._fence) and not fence[2].strip():
            self._fence = ""
        return True


def _kept(groups: tuple[str | None, ...]) -> str:
    return "".join(filter(None, groups))


def _hidden(lines: list[str], start: int) -> tuple[int, str] | None:
    """Where a comment or stock section that starts here ends, and the rest of its last line. 0 if it never does."""
    if _OPENS_COMMENT.match(lines[start]):
        for at in range(start + 1, len(lines)):
            if "-->" in lines[at]:
                return at + 1, lines[at].partition("-->")[2]
        return 0, ""
    if not _OPENS_DETAILS.match(lines[start]):
        return None
    heading = lines[start] if "<summary>" in lines[start] else "".join(lines[start + 1 : start + 2])
    if not _STOCK_SECTION.search(heading):
        return None
    depth = 0
    for at in range(start, len(lines)):
        depth += lines[at].count("<details") - lines[at].count("</details>")
        if depth <= 0:
            return at + 1, lines[at].rpartition("</details>")[2]
    return 0, ""
