#!/usr/bin/env bash
# Generates a TypeScript client from /openapi.json and runs it, and then has Schemathesis look for a
# reply outside that schema. Most commands that need the id of a record only refuse what it sends.
set -euo pipefail
relay=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
tools=$PWD/.ci/node-tools
scratch=$(mktemp -d)
export RELAY_STORE=$scratch/relay.db RELAY_WORKSPACE=shop RELAY_CONFIG=$scratch/config.toml no_proxy=127.0.0.1
printf '[serve.limits]\nrequests_per_second = 100000\nfailures_per_minute = 100000\n' >"$RELAY_CONFIG"
field() { python3 -c "import json, sys; print(json.loads(sys.stdin.readline())['$1'])"; }

owner=$("$relay" --json init --tokens)
coproc SERVER { exec "$relay" --json serve --listen 127.0.0.1:0 2>"$scratch/log"; }
# shellcheck disable=SC2064
trap "kill $SERVER_PID; rm -rf '$scratch'" EXIT
url=$(field url <&"${SERVER[0]}")
curl --fail --silent --show-error "$url/openapi.json" >"$scratch/openapi.json"

cp .ci/checks/openapi_client.test.ts "$scratch/client.mts"
ln -s "$tools/node_modules" "$scratch/node_modules"
cd "$scratch"
node_modules/.bin/openapi-typescript openapi.json --output relay.d.mts
node_modules/.bin/tsc --strict --target es2022 --module nodenext client.mts
node client.mjs "$url" "$(field agent_token <<<"$owner")"

# The waits are taken out, since each could last 50 seconds, and the stream never ends.
python3 - <<'END'
import json
api = json.load(open("openapi.json"))
del api["paths"]["/workspaces/{workspace}/events"]
api["components"]["parameters"]["workspace"]["schema"] = {"type": "string", "enum": ["shop"]}
for path in api["paths"].values():
    path["parameters"] = path.get("parameters", [])[:1]
    for body in path.get("post", {}).get("requestBody", {}).get("content", {}).values():
        body["schema"].get("properties", {}).pop("wait_seconds", None)
json.dump(api, open("openapi.json", "w"))
END
authorization="Authorization: Bearer $(field person_token <<<"$owner")"
fuzz() {
  "$RELAY_TEST_PYTHON_TOOLS/schemathesis" run openapi.json --url "$url" --no-color --seed 1 --header "$authorization" \
    --phases fuzzing --mode positive --max-examples "${RELAY_TEST_EXAMPLES:-5}" --suppress-health-check all \
    --checks not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance "$@"
}

# Once the token has been replaced every reply is the same refusal, so the command that does so goes last.
fuzz --exclude-path-regex '/issue_tokens$'
curl --fail --silent --show-error --header "$authorization" --json '{}' "$url/workspaces/shop/call/identify" >/dev/null
fuzz --include-path-regex '/issue_tokens$'
