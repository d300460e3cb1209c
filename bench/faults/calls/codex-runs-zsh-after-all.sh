# Where Codex runs zsh though SHELL named another at `rtk init`, as for fish on a Mac, a delete can still be undone.
. "$FAULTS/lib.sh"
[ -d "$tools/more-clients/node_modules/@openai" ] || broken "no Codex"
drive() {
  HOME=$top "$python" "$FAULTS/../../tests/drive_more.py" codex "$tools/more-clients" --project "$PWD" --home "$top/home" --path "$top/bin" \
    --arg=--sandbox=danger-full-access --arg=--dangerously-bypass-hook-trust "$@" 2>/dev/null
}
repo
SHELL=/usr/bin/fish rtk init --codex >/dev/null 2>&1 </dev/null || broken "rtk init failed"
echo build >.gitignore && mkdir build && echo 'an hour of work' >build/model.bin
drive "{\"cmd\": \"rm -r build\", \"shell\": \"$(command -v zsh)\"}" >/dev/null
[ ! -e build ] || broken "the client did not delete it"
rtk undo >/dev/null 2>&1
[ -f build/model.bin ] || fault "the folder did not come back"
