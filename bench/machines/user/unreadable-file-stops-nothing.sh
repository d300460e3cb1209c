# A file and a folder that cannot be read keep no other change from being undone.
. "$FAULTS/lib.sh"
repo
mkdir closed && echo x >closed/a && echo x >secret && chmod 0 closed secret
cat secret 2>/dev/null && broken "it can be read"
echo 'echo two >a.txt' >change.sh
agent 'sh change.sh' >/dev/null
said=$(rtk undo 2>&1)
status=$?
chmod 700 closed secret
[ $status = 0 ] && [ "$(cat a.txt secret closed/a | xargs)" = 'one x x' ] || fault "undo gave $status: $said"
