# What is deleted under another spelling comes back under its own name.
. "$FAULTS/lib.sh"
repo
mkdir Src && echo work >Src/a.py && echo notes >readme.md
[ -e README.md ] || broken "the file system does not fold case"
agent 'rm -r src README.md' >/dev/null
rtk undo >/dev/null || fault "undo failed"
[ "$(ls | LC_ALL=C sort | xargs)" = 'Src a.txt b.txt readme.md' ] || fault "came back as: $(ls | xargs)"
