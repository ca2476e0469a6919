# export KUBECONFIG=/path/to/kubeconfig DROVER_HTTP_PASSWORD=...
# docker compose up --build --scale worker=4
name: drover

x-replica: &replica
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # The kubeconfig is usually readable by its owner alone.
  user: ${REPLICA_USER:-1000:1000}
  secrets: [kubeconfig]
  volumes: [./config:/app/config:ro]
  depends_on:
    redis: { condition: service_healthy }
  stop_grace_period: 20s
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

x-settings: &settings
  KUBECONFIG: /run/secrets/kubeconfig
  REDIS_URL: redis://redis:6379
  DROVER_DRY_RUN: ${DROVER_DRY_RUN:-}
  # A path inside the container, such as /app/config/instance-types.json.
  DROVER_INSTANCE_TYPES: ${DROVER_INSTANCE_TYPES:-}
  LOG_LEVEL: ${LOG_LEVEL:-}

services:
  redis:
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory, 512mb, --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes: [redis-data:/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  # Publishes no port, so it can be scaled.
  worker:
    <<: *replica
    environment: *settings
    deploy: { replicas: 2 }

  # A replica like the others, whose page and Bull Board are at http://127.0.0.1:8080, for the user "drover".
  board:
    <<: *replica
    environment:
      <<: *settings
      DROVER_HTTP_HOST: 0.0.0.0
      DROVER_HTTP_PASSWORD: ${DROVER_HTTP_PASSWORD:?choose a password for the page and Bull Board}
    ports: ["127.0.0.1:8080:8080"]

secrets:
  kubeconfig:
    file: ${KUBECONFIG:?name one kubeconfig file, with its credentials inline and a server that containers can reach}

volumes:
  redis-data:
