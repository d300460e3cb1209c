# With fish as the login shell Claude Code runs zsh, and a delete through an alias of .zshrc can still be undone.
. "$FAULTS/lib.sh"
claude=$tools/clients/node_modules/@anthropic-ai/claude-code-linux-x64/claude
[ -x "$claude" ] || broken "no Claude Code"
drive() { HOME=$top "$python" "$FAULTS/../../tests/drive.py" claude "$claude" --approve --project "$PWD" --home "$top/home" --path "$top/bin" "$@"; }
repo
echo build >.gitignore && mkdir build && echo 'an hour of work' >build/model.bin
echo 'alias rm="command rm -v"' >~/.zshrc
seen=$(drive --env SHELL=/usr/bin/fish 'echo "zsh $ZSH_VERSION"' 'rm -r build')
grep -q 'zsh [0-9]' <<<"$seen" && [ ! -e build ] || broken "the client did not delete it in zsh"
rtk undo >/dev/null 2>&1
[ -f build/model.bin ] || fault "the folder did not come back"
