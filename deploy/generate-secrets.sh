#!/bin/sh
# generate-secrets.sh FOLDER: writes the stack's secrets there, keeping any that exist.
set -eu
folder=${1:?usage: generate-secrets.sh FOLDER}
# The folder keeps other users out. The files are readable, since each container runs as a user of its own.
[ -d "$folder" ] || mkdir -m 700 "$folder"
cd "$folder"
mkdir -p api service redis grafana

for file in api/VERA_API_KEY service/VERA_SERVICE_TOKEN redis/password grafana/password; do
  [ -s "$file" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$file"
done

printf 'redis://:%s@redis:6379' "$(cat redis/password)" >redis/VERA_REDIS_URL
printf 'requirepass %s\n' "$(cat redis/password)" >redis/redis.conf
