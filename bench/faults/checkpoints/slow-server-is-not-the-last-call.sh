# An ignored file that a server replaces once a second does not make a harmless call the last one.
. "$FAULTS/lib.sh"
repo
echo state >.gitignore
(n=0; while [ -d "$top" ] && [ ! -e ../stop ]; do echo $((n += 1)) >../new; mv ../new state; sleep 1; done) &
echo 'echo bad >a.txt; sleep 1.1' >../bad.sh
echo 'sleep 1.1' >../idle.sh
agent 'sh ../bad.sh' >/dev/null
agent 'sh ../idle.sh' >/dev/null
said=$(rtk undo 2>&1)
touch ../stop
wait
grep -q one a.txt || fault "the harmless call was taken back: $said"
