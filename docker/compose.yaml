# Berth on one machine, with sandboxes on the same engine. docs/deploying.md has the steps.
# The file .env in this folder holds Berth's settings, and the variables below.
name: berth

services:
  berth:
    build:
      context: ..
      dockerfile: docker/server/Dockerfile
      args:
        BASE_IMAGE: ${BERTH_SERVER_BASE_IMAGE:-node:24-trixie-slim}
    env_file: .env
    # A .env that was written for a server outside a container must not move these.
    environment:
      HOST: 0.0.0.0
      PORT: ${PORT:-3000}
      BERTH_DATA_DIR: /data
      # Only a proxy can reach the port below from elsewhere.
      BERTH_PROXY_HOPS: ${BERTH_PROXY_HOPS:-1}
    ports:
      # For this machine alone. Everybody else comes through a proxy, with TLS.
      - 127.0.0.1:${PORT:-3000}:${PORT:-3000}
    volumes:
      - data:/data
      - type: bind
        source: ${DOCKER_SOCKET:-/var/run/docker.sock}
        target: /var/run/docker.sock
    group_add:
      - ${DOCKER_GID:?Set it in .env to the group of the engine's socket. See docs/deploying.md}
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    # BERTH_DRAIN_SECONDS, then up to 15 s to close.
    stop_grace_period: 30s
    restart: unless-stopped
    logging: &logging
      driver: json-file
      options: { max-size: 20m, max-file: "5" }

  caddy:
    profiles: [tls]
    image: caddy:2
    environment:
      BERTH_PUBLIC_URL: ${BERTH_PUBLIC_URL:-https://localhost}
      BERTH_PREVIEW_DOMAIN: ${BERTH_PREVIEW_DOMAIN:-localhost}
      BERTH_PREVIEW_TLS: ${BERTH_PREVIEW_TLS:-internal}
      BERTH_UPSTREAM: berth:${PORT:-3000}
    ports: ["80:80", "443:443"]
    volumes:
      - ./proxy/Caddyfile:/etc/caddy/Caddyfile:ro
      - ./certs:/certs:ro
      - caddy:/data
    restart: unless-stopped
    logging: *logging

volumes:
  data:
  caddy:
