#!/usr/bin/env bash
# For a machine with no image registry: builds stand-ins for the base images from Debian's packages and this machine's
# Rust, and prints the variables that select them. Run it as root; needs debootstrap.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/../..")
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT

import() {
  tar -C "$root" -c . | docker import "${@:2}" - "vera-stand-in/$1" >&2
}

bootstrap() {
  find "$root" -mindepth 1 -xdev -delete
  debootstrap --variant=minbase "$@" bookworm "$root" >/dev/null
  rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,info,locale,man}
  chmod 755 "$root"
}

if ! docker image inspect vera-stand-in/runtime >/dev/null 2>&1; then
  bootstrap
  import runtime
fi

if ! docker image inspect vera-stand-in/tools >/dev/null 2>&1; then
  bootstrap --include=ca-certificates,gcc,libc6-dev,prometheus,python3,redis-server,wget
  chroot "$root" install -d -o redis /data
  chroot "$root" install -d -o nobody /prometheus
  import tools
fi

printf 'FROM vera-stand-in/tools\nUSER nobody\nENTRYPOINT ["prometheus"]\n' |
  docker build -q -t vera-stand-in/prometheus - >&2

# The crates go in too, so that the Dockerfile builds with no network.
find "$root" -mindepth 1 -xdev -delete
mkdir "$root/rust"
cp -a "$(rustc --print sysroot)"/{bin,lib} "$root/rust"
(cd "$repository" && cargo vendor --locked --quiet "$root/vendor")
printf '[source.crates-io]\nreplace-with = "vendor"\n[source.vendor]\ndirectory = "/vendor"\n' >"$root/rust/config.toml"
# shellcheck disable=SC2016 # Docker expands $PATH.
printf 'FROM vera-stand-in/tools\nCOPY . /\nENV CARGO_HOME=/rust PATH=/rust/bin:$PATH\n' >"$root/Dockerfile"
docker build -q -t vera-stand-in/build "$root" >&2

echo export BUILD_IMAGE=vera-stand-in/build RUNTIME_IMAGE=vera-stand-in/runtime REDIS_IMAGE=vera-stand-in/tools \
  PROMETHEUS_IMAGE=vera-stand-in/prometheus PYTHON_IMAGE=vera-stand-in/tools
