# The service, Prometheus and Grafana, on this machine's loopback only. See docs/deployment.md.
name: phasetrack

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  phasetrack:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      # No TLS, as nothing leaves this machine. The tokens are still needed.
      PHASETRACK_INSECURE: "true"
      PHASETRACK_TOKEN: ${PHASETRACK_TOKEN:?set it to a long random string}
      PHASETRACK_READ_TOKEN: ${PHASETRACK_READ_TOKEN:?set it to another long random string}
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:9464:9464"]
    read_only: true
    tmpfs: [/tmp]
    volumes: ["maps:/var/lib/phasetrack"]
    stop_grace_period: 2m

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    secrets: [read-token]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a password for the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/phasetrack.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  read-token:
    environment: PHASETRACK_READ_TOKEN

volumes:
  maps:
  prometheus:
  grafana:
