# Laid over docker-compose.yml for the scaling test.
services:
  model:
    image: ${PYTHON_IMAGE:-python:3.13.5-slim}
    command: [python3, /slow_model.py]
    volumes: ["./deploy/test/slow_model.py:/slow_model.py:ro"]
  composer:
    environment:
      VERA_LLM_URL: http://model:8000/v1
      VERA_LLM_MODEL: slow
      VERA_LLM_CONCURRENCY: "4"
  # Only the composer is being measured.
  guardrail:
    environment:
      VERA_NO_LLM_JUDGE: "true"
