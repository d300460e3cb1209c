"""The JavaScript tools that can be told by their output alone."""

from __future__ import annotations

from rtk.filters.contract import Recogniser

_NAMED_OR_MANY_SOURCES = r"[Pp]rettier|^(?:\S+\.(?:[cm]?[jt]sx?|s?css|vue|svelte) \d+ms.*\n){5}"

RECOGNISERS = (
    Recogniser("js.vitest.Vitest", " RUN  v", " Test Files  ", "⎯ Failed ", "      Tests  ", "s (transform "),
    Recogniser("js.jest.Jest", "\nTest Suites: ", "\nPASS ", "\nFAIL ", "\n PASS  ", "\n FAIL  ", "\n  console."),
    Recogniser("js.playwright.Playwright", " worker\n", " workers\n", " workers, shard", " passed (", "] › ",
               proof=r"^Running \d+ tests? using |:\d+ › "),
    Recogniser("js.nodetest.NodeTest", "# Subtest: ", "\nℹ tests ", "\n# tests ", "ms)\n", "\ntest at "),
    Recogniser("js.buntest.BunTest", "\nbun test v", " fail\n"),
    Recogniser("js.bun.Excerpt", "\nBun v"),
    Recogniser("js.deno.DenoTest", " tests from ", " test from ", "\nok | ", "\nFAILED | "),
    Recogniser("js.deno.Findings", " [ERROR]: ", "deno.com/lint/", "lint.deno.land"),
    Recogniser("js.biome.Biome", "━\n\n  ", "No fixes applied."),
    Recogniser("js.coverage.Coverage", "| % Funcs |", "-|---------|-"),
    Recogniser("js.tsc.Tsc", " error TS", " warning TS"),
    Recogniser("js.eslint.Eslint", "  error  ", "  warning  "),
    Recogniser("js.prettier.Prettier", "Checking formatting...", "Prettier code style", "ms (unchanged)",
               proof=_NAMED_OR_MANY_SOURCES),
    Recogniser("js.vite.ViteBuild", "\nvite v", "\n✓ built in "),
    Recogniser("js.pnpm.Notices", "ELIFECYCLE", " Update available! "),
    Recogniser("js.next.NextBuild", "▲ Next.js "),
    Recogniser("js.prisma.Prisma", "Prisma schema loaded", "Loaded Prisma config", "Generated Prisma Client"),
    Recogniser("js.scripts.Banner", "\n> ", "\n$ "),
    Recogniser("js.npm.NpmLog", "\nnpm "),
    Recogniser("js.frames.NodeStack", "    at ", proof=r"(?:\.[a-z]{1,6}|\]|node:[\w/]+):\d+:\d+\)?(?: \{)?$"),
    Recogniser("js.mocha.Mocha", " passing (", "  ✔ ", "  ✓ "),
)  # fmt: skip
