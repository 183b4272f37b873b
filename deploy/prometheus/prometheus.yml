global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: phasetrack
    authorization:
      credentials_file: /run/secrets/read-token
    static_configs:
      - targets: ["phasetrack:9464"]
