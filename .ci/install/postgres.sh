# shellcheck shell=bash
# Provides the PostgreSQL server from which tests start their own clusters, and PgBouncer.
postgres_missing=()
compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || command -v postgres >/dev/null ||
  postgres_missing+=(postgresql)
[ -x /usr/sbin/pgbouncer ] || command -v pgbouncer >/dev/null || postgres_missing+=(pgbouncer)
command -v openssl >/dev/null || postgres_missing+=(openssl)
if [ "${#postgres_missing[@]}" -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${postgres_missing[@]}"
fi
unset postgres_missing
