# promtool test rules alerts.test.yml: every alert fires on a sick stack, and none on a healthy one.
rule_files: [alerts.yml]
tests:
  - name: sick
    interval: 1m
    input_series:
      - {series: 'up{job="gateway"}', values: 1x30}
      - {series: 'http_server_request_duration_seconds_count{http_response_status_code="503"}', values: 0+5x30}
      - {series: 'http_server_request_duration_seconds_count{http_response_status_code="200"}', values: 0+95x30}
      - {series: 'http_server_request_duration_seconds_bucket{http_route="/v1/tick",le="5.0"}', values: 0+50x30}
      - {series: 'http_server_request_duration_seconds_bucket{http_route="/v1/tick",le="10.0"}', values: 0+100x30}
      - {series: 'http_server_request_duration_seconds_bucket{http_route="/v1/tick",le="+Inf"}', values: 0+100x30}
      - {series: 'quality_score_sum{metric="faithfulness"}', values: 0+59x30}
      - {series: 'quality_score_count{metric="faithfulness"}', values: 0+100x30}
      - {series: 'vera_replies_total{intent="opt_out"}', values: 0+6x30}
      - {series: 'vera_messages_sent_total{kind="opener"}', values: 0+100x30}
      - {series: llm_fallbacks_total, values: 0+60x30}
      - {series: vera_scores_dropped_total, values: 0+1x30}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 25m, exp_samples: [{labels: "{}", value: 7}]}
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="gateway"}', values: 1x30}
      - {series: 'up{job="context"}', values: 1x30}
      - {series: 'up{job="composer",instance="a"}', values: 1x30}
      - {series: 'up{job="composer",instance="b"}', values: 0x30}
      - {series: 'up{job="guardrail"}', values: 1x30}
      - {series: 'quality_score_sum{metric="faithfulness"}', values: 0+61x30}
      - {series: 'quality_score_count{metric="faithfulness"}', values: 0+100x30}
      - {series: 'vera_replies_total{intent="opt_out"}', values: 0+4x30}
      - {series: 'vera_messages_sent_total{kind="opener"}', values: 0+100x30}
      - {series: vera_scores_dropped_total, values: 0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
