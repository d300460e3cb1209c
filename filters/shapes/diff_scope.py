"""The name of the definition that a change stands in, from the lines of its hunk and the heading that git gave it."""

from __future__ import annotations

from collections.abc import Sequence

from rtk.filters.contract import Pattern

_MODIFIER = (
    r"(?:pub(?:\(\w+\))?|public|private|protected|internal|export|default|static|async|override|virtual|abstract"
    r"|final|sealed|partial|unsafe|extern|inline|suspend|open|data|const(?= fn))"
)
_STATEMENT = r"(?:if|else|for|foreach|while|switch|catch|with|using|lock|return|await|new|throw|when|match|do|try)\b"
_DEFINITION = Pattern(
    rf"(?:{_MODIFIER} ++){{0,4}}+(?:def[pm]?|class|module|fn|fun|func|function\*?|impl|struct|enum|interface|trait)[ <]"
    rf"|(?:{_MODIFIER} ++){{1,4}}+[^=(]++\("  # a method of Java, C# or TypeScript
    rf"|(?!{_STATEMENT})[\w<>\[\], *&:~]++\([^()]*+\)(?:: [^={{]++| const| throws [\w, ]++)? *+\{{$"
    r"|(?:const|let) \w++(?:: [^=]++)? = (?:\w+\()?(?:async )?(?:function\b|\([^()]*+\)[^=]*+=>)"
)
_TEST = Pattern(
    r"""(?:(?:describe|context|it|test)(?:\.\w+)?|t\.Run)[ (](["'`]).*?\1"""
    r"""|[A-Z][A-Z\d_]{3,}\([^()]*\)(?= *\{?$)"""
)
_CONTINUATION = Pattern(r"[)\]>{]|where\b|(?:public|private|protected):|#|//|/?\*|\w+:$")
_BESIDE = Pattern(r"\}[)\];,]*$|/\*(?!.*\*/)|#!?\[.*[(,]$")  # a block ends, or a comment or an attribute opens
_IN_COMMENT = Pattern(r"\s* \*(?:[ /]|$)")  # its star stands one column further in than the comment
_OUTERMOST = Pattern(r"[A-Za-z_$]")  # git's own rule for a hunk's heading
_NAMELESS = Pattern(rf"(?:where|template|import|package|end|use|var|const|typedef struct|{_STATEMENT}.*|\w+:)$")
_PROSE = Pattern(r"[A-Z][a-z]+:? [^(){}=<]*$")  # in a string of several lines
_GENERICS = Pattern(r"<(?:[^<>]++|<[^<>]*+>|(?<=[-=])>)*?(?<![-=])>")
_NAME = Pattern(  # up to the parameters, past a receiver and past a macro that gives the return type
    r"(?:func \([^()]*\) |pub\(\w+\)|(?:[A-Z][A-Z\d_]*|__\w+)\((?:[^()]++|\([^()]*+\))*+\) +(?=[\w*])|[^(={])*"
)
_SUPERTYPES = Pattern(r" (?::|extends|implements|where) .*")
_KEYED = (".json", ".jsonc", ".yaml", ".yml", ".xml", ".html", ".css", ".scss", ".csproj", ".tf")
_DATA = (".json", ".jsonc", ".yaml", ".yml")
_SHALLOW = 4  # columns: so near the top, a key speaks for itself
_SECTIONED = {".toml": "[", ".ini": "[", ".cfg": "[", ".md": "#", ".mdx": "#", ".txt": "\n", ".rst": "\n"}
_LONGEST_NAME = 70
_LONGEST_LINE = 400


def depth(text: str) -> int:
    return len(text) - len(text.lstrip())


def scope(path: str, above: Sequence[str], heading: str, text: str) -> str:
    """`text` is the changed line. `above` are the hunk's lines before it, with marks; `heading` precedes those."""
    suffix = path[path.rfind(".") :]
    if suffix in _SECTIONED:
        if text.startswith((_SECTIONED[suffix], "#", ";")):  # it opens a section, or may be the next one's comment
            return ""
        sections = (line[1:] for line in reversed(above) if line[0:1] != "-" and line[1:2] == _SECTIONED[suffix])
        fenced = any(line[1:].lstrip().startswith(("```", "~~~")) for line in above)  # there `#` opens a comment
        return "" if fenced else next(sections, "").strip()[:_LONGEST_NAME]
    inside = depth(text) - bool(_IN_COMMENT.match(text))
    for line in reversed(above):
        if not inside:
            break
        bare = line[1:].lstrip()
        if bare and line[0] != "-" and (outside := len(line) - 1 - len(bare)) < inside:
            bare = bare[:_LONGEST_LINE].rstrip()
            if suffix in _KEYED:
                if bare.startswith("#") and suffix not in (".css", ".scss"):
                    continue
                if bare not in ("{", "[", "-"):
                    return bare.rstrip(" :{[")[:_LONGEST_NAME]
            elif _CONTINUATION.match(bare):  # of a signature that starts further up
                inside = outside if _BESIDE.match(bare) else inside
                continue
            elif _TEST.match(bare) or _DEFINITION.match(bare) or (not outside and _OUTERMOST.match(bare)):
                return _name(bare)
            inside = outside
    if not inside:
        return ""
    return heading.rstrip(" :{[") if suffix in _KEYED else _name(heading.strip())


def is_unplaced(path: str, above: Sequence[str], text: str) -> bool:
    """Whether it changes a list of records in a data file, where only the neighbouring lines say which record."""
    if not path.endswith(_DATA):
        return False
    inside = depth(text)
    if text.lstrip().startswith("{"):
        return True
    for line in reversed(above):
        bare = line[1:].strip()
        if bare and line[0] != "-" and depth(line[1:]) < inside and not bare.startswith("#"):
            return (bare == "{" and depth(line[1:]) > 0) or bare.startswith(("- ", "[{")) or bare == "-"
    return inside > _SHALLOW  # whatever encloses it lies above the hunk


def _name(line: str) -> str:
    if test := _TEST.match(line):
        return test[0]
    if _PROSE.match(line):
        return ""
    found = _NAME.match(_GENERICS.sub("", line))
    name = found[0].rstrip() if found else ""
    if _NAMELESS.match(name):
        return ""
    name = _SUPERTYPES.sub("", name).rstrip(" :")
    while len(name) > _LONGEST_NAME and " " in name:  # the name itself comes last
        name = name.partition(" ")[2]
    return name
