#!/bin/bash
# Behaves as the official image is documented to: root hands the data folder over and becomes `postgres`, any other user
# stays, and a first start runs /docker-entrypoint-initdb.d against a server that listens only on its unix socket.
set -euo pipefail
shopt -s nullglob

if [[ $1 == -* ]]; then set -- postgres "$@"; fi
if [[ $1 != postgres ]]; then exec "$@"; fi

mkdir -p "$PGDATA"
chmod 00700 "$PGDATA" || true
if [[ $EUID == 0 ]]; then
  find "$PGDATA" ! -user postgres -exec chown postgres {} +
  exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [[ -s $PGDATA/PG_VERSION ]]; then exec "$@"; fi

user=${POSTGRES_USER:-postgres}
database=${POSTGRES_DB:-$user}
method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}
if [[ -z ${POSTGRES_PASSWORD:-} && $method != trust ]]; then
  echo 'Error: Database is uninitialized and superuser password is not specified. Set POSTGRES_PASSWORD.' >&2
  exit 1
fi

(
  # initdb wants its user to have a name.
  if ! getent passwd $EUID > /dev/null; then
    echo "postgres:x:$EUID:$(id -g)::$PGDATA:/bin/false" > /tmp/passwd
    echo "postgres:x:$(id -g):" > /tmp/group
    export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/tmp/passwd NSS_WRAPPER_GROUP=/tmp/group
  fi
  initdb --no-sync --username "$user" --pwfile <(echo "${POSTGRES_PASSWORD:-unused}")
)
echo "host all all all $method" >> "$PGDATA/pg_hba.conf"
echo "listen_addresses = '*'" >> "$PGDATA/postgresql.conf"

export PGUSER=$user
pg_ctl --wait --options "$(printf '%q ' "${@:2}" -c listen_addresses= -p 5432)" start
sql() { psql --no-psqlrc --set ON_ERROR_STOP=1 "$@"; }
if [[ $database != postgres ]]; then sql --dbname postgres --set name="$database" <<< 'CREATE DATABASE :"name"'; fi
for file in /docker-entrypoint-initdb.d/*; do
  case $file in
    *.sql) sql --dbname "$database" --file "$file" ;;
    *.sh) if [[ -x $file ]]; then "$file"; else . "$file"; fi ;;
  esac
done
pg_ctl --wait --mode fast stop
unset PGUSER
exec "$@"
