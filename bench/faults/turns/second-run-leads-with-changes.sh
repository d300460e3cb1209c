# The same tests, run again, begin with what changed. Other tests, and another conversation, get no such line.
. "$FAULTS/lib.sh"
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE=1
tests() { printf 'def test_a():\n    assert %s == 1\ndef test_b():\n    assert 2 == 1\n' "$1" >test_app.py; }
tests 0 && agent pytest >/dev/null
tests 1 && seen=$(agent pytest)
[[ $seen == 'since the last run: 1 fixed (test_a); 1 still failing'* ]] || fault "got: $seen"
[[ $seen == *'test_b test_app.py:4'*'2 == 1'* ]] || fault "the failure that remains lost its place or message"
[[ $(agent 'pytest -k test_a') != *since* ]] || fault "other tests were compared"
[[ $(AGENT_SESSION=other agent pytest) != *since* ]] || fault "another conversation was compared"
