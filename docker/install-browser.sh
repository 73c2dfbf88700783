#!/bin/sh
# Puts Debian's Chromium into the folder $1, with its own loader, libraries and fonts, so that it runs in any image.
# It runs as root in a throwaway container of Berth's image.
set -eu
export DEBIAN_FRONTEND=noninteractive
home=$1
volume=$(dirname "$home")

# Servers that share an engine take turns.
exec 9> "$volume/.lock"
flock 9
if [ -d "$home" ]; then exit; fi

apt='apt-get -q -y -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io'
if [ -f /incoming/authorities.pem ]; then apt="$apt -o Acquire::https::CAInfo=/incoming/authorities.pem"; fi
$apt -o APT::Update::Error-Mode=any update
$apt install --no-install-recommends \
  chromium-headless-shell fontconfig-config fonts-liberation fonts-noto-color-emoji fonts-wqy-microhei libnss3-tools patchelf

draft=$volume/.draft
rm -rf "$draft"
mkdir -p "$draft/lib"
cp -rL /usr/lib/chromium/. /usr/bin/certutil "$draft"
cp -rL /usr/share/fonts/truetype "$draft/fonts"
cp -rL /etc/fonts/conf.d "$draft/conf.d"
cat > "$draft/fonts.conf" <<END
<fontconfig>
  <dir>$home/fonts</dir>
  <dir>/usr/share/fonts</dir>
  <cachedir>/tmp/.cache/fontconfig</cachedir>
  <include>$home/conf.d</include>
</fontconfig>
END

# NSS opens its modules by name, so no program lists them.
modules=$(dpkg -L libnss3 | grep '\.so$')
cp -L $modules "$draft/lib"
ldd "$draft/chromium-headless-shell" "$draft/certutil" "$draft"/*.so* $modules 2> /dev/null |
  sed -n 's|^\s.*\s\(/\S*\) (0x.*|\1|p' | sort -u | xargs cp -L -t "$draft/lib"
loader=$(patchelf --print-interpreter "$draft/chromium-headless-shell")
cp -L "$loader" "$draft/lib"
# An RPATH, unlike a RUNPATH, also holds for what the libraries load, unless they have a RUNPATH of their own.
for library in "$draft"/lib/lib*; do
  if [ -n "$(patchelf --print-rpath "$library")" ]; then patchelf --remove-rpath "$library"; fi
done
for program in chromium-headless-shell certutil; do
  patchelf --set-interpreter "$home/lib/${loader##*/}" --force-rpath --set-rpath "$home/lib" "$draft/$program"
done

chmod -R a+rX "$draft"
# Those of earlier images. A browser that started before an upgrade may still use a recent one.
find "$volume" -mindepth 1 -maxdepth 1 -type d -mtime +1 -exec rm -rf {} +
mv "$draft" "$home"
