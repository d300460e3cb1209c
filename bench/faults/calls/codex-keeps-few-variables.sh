# With include_only in Codex's shell_environment_policy, a delete can be undone, or `rtk doctor` reports a fault.
. "$FAULTS/lib.sh"
[ -d "$tools/more-clients/node_modules/@openai" ] || broken "no Codex"
drive() {
  HOME=$top "$python" "$FAULTS/../../tests/drive_more.py" codex "$tools/more-clients" --project "$PWD" --home "$top/home" --path "$top/bin" \
    --arg=--sandbox=danger-full-access --arg=--dangerously-bypass-hook-trust "$@" 2>/dev/null
}
repo
mkdir ~/.codex && printf '[shell_environment_policy]\ninclude_only = ["PATH", "HOME"]\n' >~/.codex/config.toml
SHELL=/bin/bash rtk init --codex >/dev/null 2>&1 </dev/null || exit 0 # to refuse is an answer too
echo dist >.gitignore && mkdir dist && echo signed >dist/app.tar
drive 'rm -r dist' >/dev/null
[ ! -e dist ] || broken "the client did not delete it"
rtk undo >/dev/null 2>&1
[ -f dist/app.tar ] || ! SHELL=/bin/bash rtk doctor >/dev/null 2>&1 || fault "the folder did not come back, and doctor finds no fault"
