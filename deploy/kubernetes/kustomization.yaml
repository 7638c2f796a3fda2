apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: vera
resources: [namespace.yaml, gateway.yaml, services.yaml, redis.yaml, availability.yaml, network.yaml]

images:
  - {name: vera, newTag: 0.1.0}

patches:
  - {path: part.yaml, target: {kind: Deployment}}

configMapGenerator:
  # Every part reads it. Add any VERA_* or OTEL_* setting.
  - name: settings
    literals:
      - VERA_CONTEXT_ADDR=context:8080
      - VERA_COMPOSER_ADDR=composer:8080
      - VERA_GUARDRAIL_ADDR=guardrail:8080

# Run ../generate-secrets.sh secrets first.
secretGenerator:
  - {name: api, files: [secrets/api/VERA_API_KEY]}
  - {name: service, files: [secrets/service/VERA_SERVICE_TOKEN]}
  - {name: redis-url, files: [secrets/redis/VERA_REDIS_URL]}
  - {name: redis, files: [secrets/redis/redis.conf, secrets/redis/password]}
