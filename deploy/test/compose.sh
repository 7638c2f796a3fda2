#!/usr/bin/env bash
# compose.sh [COMMAND...]: builds the real Dockerfile, brings the real compose file up as a project of its own, and runs
# the fault and scaling tests. A COMMAND, such as a suite of your own, runs first with VERA_URL and VERA_API_KEY set.
# Jaeger and Grafana are left out. With no image registry, first: eval "$(deploy/test/stand-ins.sh)"
set -euo pipefail
cd "$(dirname "$0")/../.."
export COMPOSE_PROJECT_NAME=vera-test COMPOSE_FILE=docker-compose.yml COMPOSE_DISABLE_ENV_FILE=1
export VERA_IMAGE=vera:test VERA_PORT=8180 PROMETHEUS_PORT=8181 OTEL_EXPORTER_OTLP_ENDPOINT=
# This stack must never reach a real phone, model or tracking server.
unset "${!VERA_WHATSAPP_@}" "${!VERA_LLM_@}" "${!VERA_TASK_@}" "${!MLFLOW_TRACKING_@}" VERA_DEADLINE_SECONDS

[ -n "${SKIP_BUILD:-}" ] || docker build --build-arg BUILD_IMAGE --build-arg RUNTIME_IMAGE -t "$VERA_IMAGE" .
trap 'docker-compose down --volumes --remove-orphans --timeout 1' EXIT
docker-compose up --no-build --wait gateway prometheus
VERA_API_KEY=$(docker-compose exec -T gateway cat /secrets/api/VERA_API_KEY)
export VERA_API_KEY VERA_URL=http://127.0.0.1:$VERA_PORT

"$@"
python3 -B deploy/test/faults.py
COMPOSE_FILE+=:deploy/test/slow-model.yml python3 -B deploy/test/scaling.py
