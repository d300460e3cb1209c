# The real gh and glab, and the stand-in that they talk to on loopback.
conda_install github gh=2.102.0 glab=1.91.0
ln -sf "$tools/github/bin/gh" "$tools/github/bin/glab" "$tools/bin/"
# Trials run this copy. After a change to the mock, remove "$tools/stamps/github.sh" to renew it.
cp "$(dirname "$0")/github_mock.py" "$tools/github/mock.py"
