#!/bin/sh
# Fills the volume that sandboxes see at /opt/berth. It runs in the sandbox image, with the server's files in /incoming.
set -eu

# Servers that share an engine may run this at the same time, so each file is renamed into place.
place() {
  draft=$(mktemp "$2.XXXXXX")
  cp -L "$1" "$draft"
  chmod 755 "$draft"
  mv -f "$draft" "$2"
}

# Takes the server's copy of a program if that runs here, and otherwise the image's own.
choose() {
  name=$1
  shift
  for candidate in "/incoming/$name" "$(command -v "$name" || true)"; do
    if [ -f "$candidate" ] && "$candidate" "$@" > /dev/null 2>&1; then
      place "$candidate" "/opt/berth/bin/$name"
      return
    fi
  done
  echo "The image has no usable $name, and the server has none that runs in it." >&2
  exit 1
}

mkdir -p /opt/berth/bin /opt/berth/lib
choose node -e 'process.getBuiltinModule("http2")'
choose rg --version
place /incoming/executor.mjs /opt/berth/lib/executor.mjs
place /incoming/relay.mjs /opt/berth/lib/relay.mjs
place /incoming/docker.mjs /opt/berth/lib/docker.mjs
mkdir -p /opt/berth/commands
for link in /opt/berth/commands/docker /opt/berth/commands/docker-compose; do
  ln -s ../lib/docker.mjs $link 2> /dev/null || test -L $link
done

# Made last, so it also marks the volume as complete.
ln -s bin/node /opt/berth/launch 2> /dev/null || test -L /opt/berth/launch
