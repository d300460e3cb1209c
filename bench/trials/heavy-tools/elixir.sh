# Elixir, on an Erlang that it supports.
conda_install elixir elixir=1.19.5 erlang=28
printf '#!/bin/sh\nPATH=%s:$PATH exec mix "$@"\n' "$tools/elixir/bin" > "$tools/bin/mix"
chmod +x "$tools/bin/mix"
