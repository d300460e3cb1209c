"""The output of programs that run other tools, where it can be told by its looks."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

RECOGNISERS = (
    Recogniser("tasks.pre_commit.Hooks", "...Passed\n", "...Failed\n", "...(no files to check)Skipped\n",
               proof=r"^(?=.{79}).*\.\.\.(?:Passed|Failed)$|^- hook id: |\(no files to check\)"),
    Recogniser("tasks.lint_staged.Steps", "] Running tasks for staged files...", "] Cleaning up temporary files...",
               "\n[STARTED] Backing up original state...", "\n[STARTED] Preparing lint-staged..."),
    Recogniser("tasks.taskfile.Taskfile", "\ntask: [", '\ntask: Failed to run task "'),
    Recogniser("tasks.mise.Mise", "] Finished in ", "] ERROR task failed\n", early=("] $ ",),
               proof=r"\] +\$ |\] +ERROR task failed$|^Finished in \d"),
    Recogniser("tasks.turbo.Turbo", "• turbo ", ": cache miss, executing ",
               ": cache hit", ": cache bypass, ", " successful, "),
    Recogniser("tasks.sessions.Sessions", ": commands[0]> ", ": install_deps> ", "\n.pkg: ", "=setup[", "\nnox > "),
)  # fmt: skip
