# mocha, and two published packages that ship their tests.
mkdir -p "$tools/js-runners"
PATH=$tools/conda/bin:$PATH npm install --silent --prefix "$tools/js-runners" \
  mocha@12.0.3 json-schema-traverse@1.0.0 @fastify/error@5.0.0
