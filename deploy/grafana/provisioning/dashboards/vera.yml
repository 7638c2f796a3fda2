apiVersion: 1
providers:
  - name: Vera
    folder: Vera
    type: file
    options: {path: /etc/grafana/dashboards}
