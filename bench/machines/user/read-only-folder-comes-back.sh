# Files and folders that their owner may not write come back with their modes.
. "$FAULTS/lib.sh"
[ "$(id -u)" != 0 ] || broken "this is root"
repo
mkdir -p locked/inner && echo work >locked/inner/a && chmod -R a-w locked
printf 'chmod -R u+w locked; rm -r locked\n' >clean.sh
agent 'sh clean.sh' >/dev/null
said=$(rtk undo 2>&1) || fault "undo failed: $said"
[ "$(cat locked/inner/a) $(stat -c %a locked/inner/a)" = 'work 444' ] || fault "it is not back as it was"
