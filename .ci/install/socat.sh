# shellcheck shell=bash
# Provides a TLS proxy, and what makes its certificate.
if ! command -v socat >/dev/null || ! command -v openssl >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends openssl socat
fi
