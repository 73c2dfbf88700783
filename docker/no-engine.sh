#!/bin/sh
# The `docker` and `docker-compose` of a sandbox on bubblewrap.
echo "docker: Images need a Docker engine or Kubernetes, and this Berth server runs its sandboxes on bubblewrap." >&2
echo "A program that is installed here, such as a database, can run from a start command on the project's Set-up tab." >&2
exit 1
