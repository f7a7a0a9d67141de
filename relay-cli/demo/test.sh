# The check: whatever the shop has so far must work.
set -eu
[ ! -e total.sh ] || [ "$(sh total.sh)" = 7 ] || { echo "the total is $(sh total.sh), and not 7"; exit 1; }
[ ! -e receipt.sh ] || sh receipt.sh | grep -q 'Open 9 to 5'
