#!/bin/sh
# Runs vera with each mounted secret, /secrets/*/VERA_NAME, as that variable, unless it is already set.
set -eu
for file in /secrets/*/VERA_*; do
  name=${file##*/}
  if [ -f "$file" ] && [ -z "$(printenv "$name")" ]; then
    export "$name=$(cat "$file")"
  fi
done
exec vera "$@"
