# shellcheck shell=bash
# Points the tests at public transcripts, which are other people's and so are kept outside the checkout.
if [ -z "${RELAY_TEST_SAMPLES:-}" ] && [ -d ../shared/samples ]; then
  RELAY_TEST_SAMPLES=$(cd ../shared/samples && pwd)
  export RELAY_TEST_SAMPLES
fi
