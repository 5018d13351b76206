# For Compose. The alerts and the dashboard need the job's name and the `component` label.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: byway
    static_configs:
      - {targets: ["gateway:7490"], labels: {component: gateway}}
      - {targets: ["ingest:7490"], labels: {component: ingest}}
      - {targets: ["graph:7490"], labels: {component: graph}}
      - {targets: ["temporal:7490"], labels: {component: temporal}}
      - {targets: ["location:7490"], labels: {component: location}}
      - {targets: ["ensemble:7490"], labels: {component: ensemble}}
      - {targets: ["spot:7490"], labels: {component: spot}}
