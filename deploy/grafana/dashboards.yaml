apiVersion: 1
providers:
  - name: tokenfeed
    type: file
    options:
      path: /etc/grafana/dashboards
