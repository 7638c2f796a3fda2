#!/usr/bin/env bash
# versus.sh KIT [embedded|redis]...: times Vera against the contract's reference skeleton, in turn, three times.
# KIT is the folder that holds the contract's load test, bench/load.py and bench/skeleton.sh. Needs wrk, jq and redis-server.
set -euo pipefail
kit=${1:?usage: versus.sh KIT [embedded|redis]...}
shift
shapes=(skeleton "${@:-embedded}")
vera=${VERA:-$(dirname "$0")/../target/release/vera}
port=${PORT:-8170}
# Beside the build, not in /tmp, which is often memory: an fsync has to reach a disk.
scratch=$(mktemp -d "$(dirname "$vera")/versus.XXXXXX")
pids=()

stop() {
  # The last to start goes first, so that each part can still reach those that it needs.
  for pid in "${pids[@]}"; do
    kill "$pid"
    wait "$pid" || true
  done
  pids=()
  rm -rf "$scratch/data"
}
trap 'stop; rm -rf "$scratch"' EXIT

spawn() {
  "$@" >/dev/null &
  pids=("$!" "${pids[@]}")
}

await() {
  for _ in $(seq 600); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  echo "gave up waiting for: $*" >&2
  exit 1
}

start() {
  mkdir "$scratch/data"
  case $1 in
    skeleton) spawn bash "$kit/bench/skeleton.sh" "$port" ;;
    embedded) spawn "$vera" serve --listen "127.0.0.1:$port" --data-dir "$scratch/data" ;;
    redis)
      spawn redis-server --bind 127.0.0.1 --port $((port + 4)) --dir "$scratch/data" --save '' --appendonly yes --appendfsync always
      await redis-cli -p $((port + 4)) ping
      spawn "$vera" context --listen "127.0.0.1:$((port + 1))" --redis-url "redis://127.0.0.1:$((port + 4))"
      spawn "$vera" composer --listen "127.0.0.1:$((port + 2))"
      spawn "$vera" guardrail --listen "127.0.0.1:$((port + 3))"
      for part in 1 2 3; do await curl -f "http://127.0.0.1:$((port + part))/metrics"; done
      spawn "$vera" gateway --listen "127.0.0.1:$port" --context-addr "127.0.0.1:$((port + 1))" \
        --composer-addr "127.0.0.1:$((port + 2))" --guardrail-addr "127.0.0.1:$((port + 3))"
      ;;
  esac
  await curl -f "http://127.0.0.1:$port/v1/healthz"
}

for _ in $(seq "${ROUNDS:-3}"); do
  for shape in "${shapes[@]}"; do
    start "$shape"
    python3 "$kit/bench/load.py" --url "http://127.0.0.1:$port" |
      jq -c --arg shape "$shape" 'to_entries[] | .value + {$shape, route: .key}' >>"$scratch/runs"
    stop
  done
done

jq -rs '
  def median(f): map(f) | sort | .[length / 2 | floor];
  group_by([.shape, .route])
  | map(.[0] + {per_second: median(.per_second), p99_ms: median(.p99_ms), useful: (map(.useful) | min)})
  | (map(select(.shape == "skeleton") | {(.route): .per_second}) | add) as $base
  | ["shape", "route", "per second", "ratio", "p99 ms", "useful"],
    (.[] | [.shape, .route, .per_second, (.per_second / $base[.route] * 100 | round / 100), .p99_ms, .useful])
  | @tsv' "$scratch/runs"
