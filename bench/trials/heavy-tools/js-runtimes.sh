mkdir -p "$tools/js-runtimes"
PATH=$tools/conda/bin:$PATH npm install --silent --prefix "$tools/js-runtimes" bun@1.5.0 deno@2.9.6 @biomejs/biome@2.6.11
for tool in bun deno biome; do ln -sf "$tools/js-runtimes/node_modules/.bin/$tool" "$tools/bin/"; done
