# The .NET SDK, and the C# sources of Python.NET to build. The cases restore no package, so they need no feed.
conda_install dotnet dotnet-sdk=9.0.203
cat > "$tools/bin/dotnet" <<SH
#!/bin/sh
export DOTNET_ROOT=$tools/dotnet/lib/dotnet DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_LTTNG=0
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
exec "\$DOTNET_ROOT/dotnet" "\$@"
SH
chmod +x "$tools/bin/dotnet"

mkdir -p "$tools/projects"
"$tools/python/bin/pip" download -q -d "$tools/projects" --no-deps --no-binary pythonnet pythonnet==3.0.5
