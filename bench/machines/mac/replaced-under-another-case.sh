# A file that is replaced by one whose name differs only in case comes back.
. "$FAULTS/lib.sh"
repo
echo notes >readme.md
agent 'rm readme.md && echo new > README.md' >/dev/null
said=$(rtk undo 2>&1) || fault "undo failed: $said"
[ "$(ls | grep -i readme) $(cat readme.md)" = 'readme.md notes' ] || fault "came back as: $(ls | xargs)"
