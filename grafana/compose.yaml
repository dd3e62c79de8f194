# docker compose -f grafana/compose.yaml up -d, then open http://127.0.0.1:3000
#
# The agent listens on loopback, so both containers share the host's network, and listen on loopback too.
# In Docker Desktop, first turn on Settings > Resources > Network > Enable host networking.
name: dsh-watcher

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/dsh-watcher/grafana/prometheus.yml
      - --web.listen-address=127.0.0.1:9090
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    volumes:
      - ./prometheus.yml:/etc/dsh-watcher/grafana/prometheus.yml:ro
      - ../rules/prometheus:/etc/dsh-watcher/rules/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    restart: unless-stopped
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dsh-watcher/dashboards/usage.json
    volumes:
      - ./provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./dashboards:/etc/dsh-watcher/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
