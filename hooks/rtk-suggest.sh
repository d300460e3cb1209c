#!/bin/bash -p
# rtk's hook in suggest mode: it names the rtk form of a command, and never changes one.
client=claude style=suggest
command -v rtk >/dev/null && rtk hook "$client" "--$style" 2>/dev/null
exit 0
