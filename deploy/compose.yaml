# tokenfeed with Prometheus and Grafana, on this machine's loopback:
#
#   TOKENFEED_TOKENIZER=google-bert/bert-base-uncased docker compose -f deploy/compose.yaml up
name: tokenfeed

services:
  tokenfeed:
    build: ..
    environment:
      TOKENFEED_TOKENIZER: ${TOKENFEED_TOKENIZER:-openai-community/gpt2}
      HF_TOKEN: # Passed on if it is set, for gated models.
    ports:
      - 127.0.0.1:50051:50051
    volumes:
      - cache:/cache
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s # Longer than the server's --grace-period.
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.3.1
    environment:
      # Visitors may look, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tokenfeed.json
      # No reports to Grafana's makers, and no downloads from them.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/tokenfeed.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/tokenfeed.yaml:ro
      - ./grafana/tokenfeed.json:/etc/grafana/dashboards/tokenfeed.json:ro
    restart: unless-stopped

volumes:
  cache:
  prometheus:
