#!/usr/bin/env bash
# Runs the custom_server example, and tries its keys, its quota and its guard.
set -euo pipefail
coproc SERVER { API_KEY=k LISTEN=127.0.0.1:0 exec "${CARGO_TARGET_DIR:-target}/debug/examples/custom_server"; }
# shellcheck disable=SC2064
trap "kill $SERVER_PID" EXIT
read -r -t 30 _ _ url <&"${SERVER[0]}"

# expect STATUS TENANT KEY COMMAND ARGUMENTS
expect() {
  local body='{"conversation": {"provider": "check", "native_session_id": "c1"}, "arguments": '$5'}' status
  status=$(curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' --header "X-Api-Key: $3" \
    --header 'Content-Type: application/json' --data "$body" "${url%/acme/mcp}/$2/call/$4")
  [ "$status" = "$1" ] || { echo "$4 in $2 gave $status, not $1" >&2; exit 1; }
}
note='{"kind": "note", "text": "Hello"}'
for status in 200 200 200 422; do
  expect "$status" trial k-trial post "$note"
  expect 200 acme k-acme post "$note"
done
expect 401 acme k-trial post "$note"
expect 403 acme k-acme acquire_claim '{"resource": "**"}'
expect 200 acme k-acme acquire_claim '{"resource": "src/**"}'
echo "passed: tenants, a quota and a guard"
