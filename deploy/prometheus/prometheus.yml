global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Each name resolves to all of that part's replicas.
scrape_configs:
  - job_name: gateway
    authorization: {credentials_file: /secrets/api/VERA_API_KEY}
    dns_sd_configs: [{names: [gateway], type: A, port: 8080, refresh_interval: 5s}]
  - job_name: context
    dns_sd_configs: [{names: [context], type: A, port: 8080, refresh_interval: 5s}]
  - job_name: composer
    dns_sd_configs: [{names: [composer], type: A, port: 8080, refresh_interval: 5s}]
  - job_name: guardrail
    dns_sd_configs: [{names: [guardrail], type: A, port: 8080, refresh_interval: 5s}]
