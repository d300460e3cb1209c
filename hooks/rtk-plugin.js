// Written by `rtk init`. It passes prompts, shell calls and edits to rtk's hook, and does nothing if that fails.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const hooks = fileURLToPath(new URL("../hooks", import.meta.url));
const tools = TOOL_NAMES;

const ask = (payload) =>
  new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: 30_000 };
    const hook = spawn("bash", ["-p", `${hooks}/rtk-rewrite.sh`, "default"], options);
    const chunks = [];
    hook.stdout.on("data", (chunk) => chunks.push(chunk));
    hook.on("error", () => resolve("{}")).on("close", () => resolve(Buffer.concat(chunks).toString()));
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));

// The variables that load rtk's functions, and then the user's own file of that name.
const shellEnv = (env) =>
  env.BASH_ENV === `${hooks}/rtk-env.sh`
    ? {}
    : {
        RTK_OUTER_BASH_ENV: env.BASH_ENV ?? "",
        RTK_OUTER_ZDOTDIR: env.ZDOTDIR ?? "",
        BASH_ENV: `${hooks}/rtk-env.sh`,
        ZDOTDIR: `${hooks}/rtk-zsh`,
      };

