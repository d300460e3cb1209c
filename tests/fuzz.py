"""Coverage-guided fuzzing, outside CI: no exception, no hang, and no reply that is not valid.

.venv/bin/pip install atheris
.venv/bin/python -m tests.fuzz TARGET -max_total_time=60     # hook, shell, files, transcripts or filters
"""

import json
import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris
import yaml

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="rtk-fuzz"))
ENV = {"HOME": str(SCRATCH), "PATH": "/usr/bin", "RTK_DEBUG": "1", "RTK_LEDGER": "0"}
os.environ.clear()
os.environ.update(ENV)

with atheris.instrument_imports(include=["rtk"]):
    import rtk.filters
    from rtk.core import config
    from rtk.core.clients import CLIENTS
    from rtk.core.files import FileProblem
    from rtk.core.shell.flow import follow
    from rtk.core.shell.syntax import parse
    from rtk.filters.declared.parse import parse as parse_filter
    from rtk.hooks.answer import answer
    from rtk.hooks.call import Caller
    from rtk.hooks.clients.base import client_named
    from rtk.hooks.install import jsonc, settings
    from rtk.hooks.install.targets import Target
    from rtk.hooks.turns.learning.transcripts import Transcript
    from rtk.hooks.turns.skills import files as skill_files
    from rtk.safety.rules.file import parse_rule

    for module in pkgutil.walk_packages(rtk.filters.__path__, "rtk.filters."):
        import_module(module.name)

from tests.filters.captures import captures, filtered  # noqa: E402

CAPTURES = captures()


def trial_commands():
    files = (ROOT / "bench/trials").rglob("*.yaml")
    return [case["command"].encode() for file in files for case in yaml.safe_load(file.read_text())["cases"]]


def hook(data):
    caller = Caller(ENV, str(SCRATCH / "project"), 0)
    wrapped = json.dumps({"tool_input": {"command": data.decode(errors="replace")}}).encode()
    for client in CLIENTS:
        reply = answer(client, "rewrite", wrapped, caller)
        assert not reply or isinstance(json.loads(reply), dict)
        answer(client, "rewrite", data, Caller(ENV | {"RTK_DEBUG": ""}, caller.cwd, 0))


def shell(data):
    text = data.decode(errors="surrogateescape")
    script = parse(text)
    for step in follow(script, "/p", ENV):
        assert all(data[word.start : word.end] == word.text.encode(errors="surrogateescape") for word in step.words)
    assert script.edited([]) == text


def files(data):
    text = data.decode(errors="replace")
    parse_rule(text)
    parse_filter(text)
    for name in ("skills.toml", ".config/rtk/config.toml"):
        (SCRATCH / name).write_bytes(data)
    skill_files.check(str(SCRATCH / "skills.toml"))
    config.Config("", ENV)
    groups = client_named("gemini").install_plan(Target("gemini"), "rewrite").groups
    try:
        jsonc.load(text)
        installed = settings.with_rtk(text, groups)
    except FileProblem:
        return
    assert len(settings.own_hooks(installed)) == len(groups)
    assert not settings.own_hooks(settings.without_rtk(installed))


def transcripts(data):
    (SCRATCH / "t.jsonl").write_bytes(data)
    for call in Transcript(SCRATCH / "t.jsonl").calls():
        assert isinstance(call.command, str) and isinstance(call.output, str)


def filters(data):
    capture, output = CAPTURES[int.from_bytes(data[:2]) % len(CAPTURES)], data[2:]
    said = filtered(capture.argv, output, capture.status, capture.cwd)
    assert len(said.encode(errors="surrogateescape")) <= len(output)


def seeds(target):
    if target == "filters":
        return [at.to_bytes(2) + capture.output[:6000] for at, capture in enumerate(CAPTURES)]
    if target == "files":
        shipped = [
            path.read_bytes() for path in (ROOT / "rules").rglob("*") if path.suffix in (".md", ".toml", ".yaml")
        ]
        return [*shipped, b"[gdb]\nmode = 'off'\n", b'{"hooks": {"BeforeTool": [{"hooks": []}]} // c\n}']
    if target == "transcripts":
        return [path.read_bytes() for path in (ROOT / "tests").rglob("*.jsonl")]
    return trial_commands()


if __name__ == "__main__":
    for folder in ("corpus", "project/app", ".config/rtk"):
        (SCRATCH / folder).mkdir(parents=True)
    (SCRATCH / "project/app/package.json").write_text('{"scripts": {"test": "x"}}')
    for number, seed in enumerate(seeds(sys.argv[1])):
        (SCRATCH / f"corpus/{number}").write_bytes(seed)
    options = ["-timeout=5", f"-artifact_prefix={SCRATCH}/", *sys.argv[2:], str(SCRATCH / "corpus")]
    atheris.Setup([sys.argv[0], *options], globals()[sys.argv[1]])
    atheris.Fuzz()
