# Stands in for `berth serve`: runs the compose file with this process's settings until SIGTERM.
# Each start makes a new container, so only the volume carries anything over.
set -eu
env | grep -E '^(PORT|ANTHROPIC_|BERTH_)' > "$BERTH_TEST_COMPOSE_DIR/.env"

stop() {
  docker-compose stop
  # The test finds its sandboxes, to remove them, by the id in the database.
  docker-compose cp berth:/data/. "$BERTH_DATA_DIR"
  exit
}
trap stop TERM

# A test that starts for the first time gets an empty volume.
[ -d "$BERTH_DATA_DIR" ] || docker-compose down --volumes
docker-compose up --detach --force-recreate
docker-compose logs --follow --no-log-prefix berth &
# The log ends with the container, which a test may stop and start by itself.
while :; do sleep 0.2; done
