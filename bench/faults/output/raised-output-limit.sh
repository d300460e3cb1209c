# With bashOutputMaxChars raised in Claude Code, the model sees a whole file that it sees without rtk.
. "$FAULTS/lib.sh"
claude=$tools/clients/node_modules/@anthropic-ai/claude-code-linux-x64/claude
[ -x "$claude" ] || broken "no Claude Code"
drive() { HOME=$top "$python" "$FAULTS/../../tests/drive.py" claude "$claude" --approve --project "$PWD" --home "$top/home" --path "$top/bin" "$@"; }
repo
for n in $(seq 1000); do echo "clause $n of the contract, number $((n * 7919)), still holds"; done >terms.txt
"$python" - <<'END'
import json, os
path = os.path.expanduser("~/.claude/settings.json")
settings = json.load(open(path)) | {"bashOutputMaxChars": 100000}
json.dump(settings, open(path, "w"))
END
echo '{"disableAllHooks": true}' >~/bare.json
sees_all() { [ "$(drive "$@" 'cat terms.txt' | grep -o 'still holds' | wc -l)" -ge 1000 ]; }
sees_all "--arg=--settings=$HOME/bare.json" || broken "the client cuts it by itself"
sees_all || fault "the model got only a part of the file"
