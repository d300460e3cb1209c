# A write to a name that is stored in another Unicode form is undone.
. "$FAULTS/lib.sh"
repo
echo one >$'cafe\xcc\x81.txt'
agent $'echo two >> caf\xc3\xa9.txt' >/dev/null
said=$(rtk undo 2>&1) || fault "undo failed: $said"
[ "$(cat caf*.txt)" = one ] || fault "the line is still there"
