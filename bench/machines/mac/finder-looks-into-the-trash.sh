# A folder comes back from the trash after Finder has written into it there.
. "$FAULTS/lib.sh"
repo
mkdir ~/.Trash ~/notes && echo work >~/notes/a
agent 'rm -r ~/notes' >/dev/null
[ -d ~/.Trash/notes ] || broken "it is not in the Mac's trash"
sleep 0.1
touch ~/.Trash/notes/.DS_Store
said=$(rtk undo 2>&1) || fault "undo failed: $said"
[ "$(cat ~/notes/a)" = work ] || fault "it is not back"
