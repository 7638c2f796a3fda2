groups:
  - name: vera
    rules:
      - alert: PartDown
        expr: (count(max by (job) (up{job=~"gateway|context|composer|guardrail"}) == 1) or vector(0)) < 4
        for: 1m
        labels: {severity: page}
        annotations: {summary: One of the four parts has no replica that answers}
      - alert: RequestsFailing
        expr: >-
          sum(rate(http_server_request_duration_seconds_count{http_response_status_code=~"5.."}[5m]))
          / sum(rate(http_server_request_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: More than 1% of requests fail}
      - alert: RequestsSlow
        expr: >-
          histogram_quantile(0.99, sum by (le, http_route) (rate(http_server_request_duration_seconds_bucket[5m]))) > 8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.http_route }} is close to its deadline"}
      - alert: FaithfulnessLow
        expr: >-
          sum by (metric) (rate(quality_score_sum{metric=~"faithfulness|claim_support"}[15m]))
          / sum by (metric) (rate(quality_score_count{metric=~"faithfulness|claim_support"}[15m])) < 0.6
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Sent messages score under 0.6 for {{ $labels.metric }}"}
      - alert: OptOutsHigh
        expr: >-
          sum(increase(vera_replies_total{intent="opt_out"}[1h]))
          / (sum(increase(vera_messages_sent_total{kind="opener"}[1h])) > 100) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: More than 5% of openers bring an opt-out}
      - alert: ModelFallingBack
        expr: sum(rate(llm_fallbacks_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The model is failing, so playbook messages are going out"}
      - alert: ScoresDropped
        expr: sum(rate(vera_scores_dropped_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Sent messages are going unscored}
