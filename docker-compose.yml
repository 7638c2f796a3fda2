# The whole stack on one machine; see docs/deployment.md. Ports are published on loopback only.

x-hardened: &hardened
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-part: &part
  <<: *hardened
  image: ${VERA_IMAGE:-vera:0.1.0}
  pull_policy: never
  read_only: true
  stop_grace_period: 30s
  volumes: ["service-secret:/secrets/service:ro"]
  depends_on:
    secrets: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8080"]
    interval: 2s

# A name with no value is passed on from your shell or from .env, if it is set there.
x-traces: &traces
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT-http://jaeger:4318}
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-model: &model
  VERA_LLM_URL:
  VERA_LLM_MODEL:
  VERA_LLM_FAST_MODEL:
  VERA_LLM_KEY:

services:
  secrets:
    image: ${VERA_IMAGE:-vera:0.1.0}
    pull_policy: never
    build:
      context: .
      args: [BUILD_IMAGE, RUNTIME_IMAGE]
    entrypoint: [generate-secrets.sh, /secrets]
    network_mode: none
    volumes:
      - api-secret:/secrets/api
      - service-secret:/secrets/service
      - redis-secret:/secrets/redis
      - grafana-secret:/secrets/grafana

  gateway:
    <<: *part
    command: [gateway]
    ports: ["127.0.0.1:${VERA_PORT:-8080}:8080"]
    volumes: ["api-secret:/secrets/api:ro", "service-secret:/secrets/service:ro"]
    environment:
      <<: *traces
      VERA_CONTEXT_ADDR: context:8080
      VERA_COMPOSER_ADDR: composer:8080
      VERA_GUARDRAIL_ADDR: guardrail:8080
      VERA_DEADLINE_SECONDS:
      VERA_LLM_DAILY_CAP:
      VERA_WHATSAPP_PHONE_ID:
      VERA_WHATSAPP_TOKEN:
      VERA_WHATSAPP_APP_SECRET:
      VERA_WHATSAPP_VERIFY_TOKEN:
      VERA_QUIET_HOURS:
      VERA_TASK_WEBHOOK_URL:
      VERA_TASK_WEBHOOK_SECRET:
      MLFLOW_TRACKING_URI:
      MLFLOW_TRACKING_TOKEN:
    depends_on:
      context: {condition: service_healthy}
      composer: {condition: service_healthy}
      guardrail: {condition: service_healthy}

  context:
    <<: *part
    command: [context]
    volumes: ["service-secret:/secrets/service:ro", "redis-secret:/secrets/redis:ro"]
    environment: *traces
    depends_on:
      redis: {condition: service_healthy}

  composer:
    <<: *part
    command: [composer]
    environment:
      <<: [*traces, *model]

  guardrail:
    <<: *part
    command: [guardrail]
    environment:
      <<: [*traces, *model]

  redis:
    <<: *hardened
    image: ${REDIS_IMAGE:-redis:7.4.5-bookworm}
    user: redis
    command: >-
      redis-server /secrets/redis/redis.conf --dir /data --save ""
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes: ["redis-data:/data", "redis-secret:/secrets/redis:ro"]
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      test: REDISCLI_AUTH=$$(cat /secrets/redis/password) redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 5m

  jaeger:
    <<: *hardened
    image: ${JAEGER_IMAGE:-jaegertracing/all-in-one:1.71.0}
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]
    environment:
      COLLECTOR_OTLP_HTTP_HOST_PORT: 0.0.0.0:4318
      MEMORY_MAX_TRACES: "50000"

  prometheus:
    <<: *hardened
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus-data:/prometheus", "api-secret:/secrets/api:ro"]
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 5s

  grafana:
    <<: *hardened
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.0.2}
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana-data:/var/lib/grafana
      - grafana-secret:/secrets/grafana:ro
    depends_on:
      secrets: {condition: service_completed_successfully}

  mlflow:
    <<: *hardened
    profiles: [mlflow]
    image: ${MLFLOW_IMAGE:-ghcr.io/mlflow/mlflow:v3.6.0}
    command: >-
      mlflow server --host 0.0.0.0 --port 5000 --backend-store-uri sqlite:////data/mlflow.db
      --allowed-hosts mlflow:5000,localhost:*,127.0.0.1:*
    ports: ["127.0.0.1:${MLFLOW_PORT:-5000}:5000"]
    volumes: ["mlflow-data:/data"]

  llm:
    <<: *hardened
    profiles: [llm]
    image: ${LLM_IMAGE:-ollama/ollama:0.12.3}
    volumes: ["llm-data:/root/.ollama"]

volumes:
  api-secret:
  service-secret:
  redis-secret:
  grafana-secret:
  redis-data:
  prometheus-data:
  grafana-data:
  mlflow-data:
  llm-data:
