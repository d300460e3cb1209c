"""What is known of a program's own command line: its other names, and the options before its subcommand."""

from __future__ import annotations

from rtk.core.shell.options import first_operand

_DOCKER = "-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey"
_COMPOSE = "-f --file -p --project-name --project-directory --env-file --profile --progress --ansi --parallel"
_KUBECTL = (
    "-n --namespace --context --kubeconfig --cluster --user -s --server --token --as --as-group --as-uid -v --v "
    "--vmodule --request-timeout --cache-dir --certificate-authority --client-certificate --client-key "
    "--tls-server-name --username --password --profile --profile-output --log-flush-frequency --kuberc"
)

GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
    "gh": "-R --repo",
    "glab": "-R --repo",
    "cargo": "-C -Z --config --color",
    "go": "-C",
    "make": "-C --directory -f --file --makefile -I --include-dir -o -W",
    "ruff": "--config",
    "pip": "--python --cache-dir --log --proxy --timeout --retries --cert --client-cert --trusted-host",
    "uv": "--directory --project --cache-dir --config-file --color --allow-insecure-host",
    "poetry": "-C --directory -P --project",
    "pdm": "-c --config",
    "hatch": "-e --env -p --project --config --data-dir --cache-dir",
    "npm": "--prefix -C -w --workspace --loglevel --registry --cache --userconfig",
    "pnpm": "-C --dir -F --filter --loglevel --reporter --workspace-concurrency",
    "yarn": "--cwd --registry --cache-folder --modules-folder",
    "bun": "--cwd -F --filter --env-file",
    "composer": "-d --working-dir",
    "mise": "-C --cd -E --env -j --jobs",
    "apt-get": "-o --option -c --config-file -t --target-release",
    "docker": _DOCKER,
    "docker compose": _COMPOSE,
    "docker-compose": _COMPOSE,
    "podman": f"{_DOCKER} --connection --url --identity --root --runroot --runtime --storage-driver",
    "kubectl": _KUBECTL,
    "oc": _KUBECTL,
    "helm": "-n --namespace --kube-context --kubeconfig --kube-apiserver --kube-token --registry-config",
    "aws": "--endpoint-url --output --query --profile --region --color --ca-bundle --cli-read-timeout "
    "--cli-connect-timeout --cli-binary-format --cli-error-format",
    "pre-commit": "-c --config --color",
    "systemctl": "-H --host -M --machine -t --type -p --property",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "golangci-lint": "--color -c --config",
}
"""The options that take a value and may stand before the subcommand, where the value would be mistaken for it."""

_ALIASES = {"pip3": "pip", "py.test": "pytest", "coverage3": "coverage", "gtimeout": "timeout"}


def basename(word: str) -> str:
    return word.rpartition("/")[2]


def program_name(word: str) -> str:
    """`pip` for `.venv/bin/pip3`."""
    name = basename(word)
    return _ALIASES.get(name, name)


def is_python(name: str) -> bool:
    return name.rstrip("0123456789.") == "python"


def global_options(program: str) -> str:
    return GLOBAL_OPTIONS.get(program, "")


def subcommand_at(argv: list[str]) -> int:
    """The index of `log` in `git -C d --no-pager log`; the number of words if there is no subcommand."""
    return 1 + first_operand(argv[1:], global_options(program_name(argv[0])))


def without_global_options(argv: list[str]) -> list[str]:
    """`git log -5` for `/usr/bin/git -C d --no-pager log -5`. A program that is not listed keeps its words."""
    name, rest = program_name(argv[0]), argv[1:]
    words = [name]
    while rest and (valued := global_options(" ".join(words))):
        rest = rest[first_operand(rest, valued) :]
        words, rest = words + rest[:1], rest[1:]
    return words + rest
