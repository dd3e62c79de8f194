# One machine, with the agent at its default address. docs/fleet.md adds more.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - ../rules/prometheus/recording.yml
  - ../rules/prometheus/alerts.yml

scrape_configs:
  - job_name: dsh-watcher
    static_configs:
      - targets: ["127.0.0.1:9788"]
