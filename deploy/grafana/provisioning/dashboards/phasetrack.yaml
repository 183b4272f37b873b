apiVersion: 1
providers:
  - name: phasetrack
    type: file
    options:
      path: /etc/grafana/dashboards
