# Laid over docker/compose.yaml. The tests' engine has no bridge network and reaches no image registry,
# and their model and git host listen on this machine's loopback.
services:
  berth:
    image: berth-test-server
    build:
      network: host
    network_mode: host
    ports: !reset []
    environment:
      HOST: 127.0.0.1
    healthcheck:
      interval: 2s

  caddy:
    image: ${BERTH_SERVER_BASE_IMAGE}
    # What Caddy's own image sets.
    command: caddy run --config /etc/caddy/Caddyfile --adapter caddyfile
    environment:
      XDG_DATA_HOME: /data
    network_mode: host
    ports: !reset []
    extra_hosts: ["berth:127.0.0.1"]
