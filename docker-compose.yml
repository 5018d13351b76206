# Byway on one machine: `make up`. Secrets come from .env, and ports are published on loopback only.
name: byway

x-locked-down: &locked-down
  restart: unless-stopped
  read_only: true
  # Kafka unpacks its compression libraries there, and loads them.
  tmpfs: ["/tmp:exec,mode=1777"]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-settings: &settings
  BYWAY_HOST: 0.0.0.0
  BYWAY_PORT: 7400
  BYWAY_HTTP_PORT: 7480
  BYWAY_METRICS_PORT: 7490
  BYWAY_HEALTH_PORT: 7491
  BYWAY_KAFKA: kafka:9092
  BYWAY_INGEST_ADDRESS: dns:///ingest:7400
  BYWAY_GRAPH_ADDRESS: dns:///graph:7400
  BYWAY_TEMPORAL_ADDRESS: dns:///temporal:7400
  BYWAY_LOCATION_ADDRESS: dns:///location:7400
  BYWAY_ENSEMBLE_ADDRESS: dns:///ensemble:7400
  BYWAY_SPOT_ADDRESS: dns:///spot:7400
  BYWAY_READER_TOKEN: ${BYWAY_READER_TOKEN:?run make up, which writes .env}
  BYWAY_WRITER_TOKEN: ${BYWAY_WRITER_TOKEN:?}
  BYWAY_ADMIN_TOKEN: ${BYWAY_ADMIN_TOKEN:?}

x-service: &service
  <<: *locked-down
  # The gateway builds it, and the others use the same.
  image: byway:0.6.0
  pull_policy: never
  stop_grace_period: 45s
  healthcheck:
    test: [CMD, byway, health]
    interval: 15s
    timeout: 10s
    start_period: 2m

x-worker: &worker
  <<: *service
  environment:
    <<: *settings
    BYWAY_MONGODB: ${BYWAY_MONGODB:?}
  networks: [services, servers]
  depends_on:
    kafka: {condition: service_healthy}
    mongodb: {condition: service_healthy}

services:
  gateway:
    <<: *service
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [serve, gateway]
    environment: *settings
    networks: [services]
    ports: [127.0.0.1:7400:7400, 127.0.0.1:7480:7480]
  ingest: {<<: *worker, command: [serve, ingest]}
  graph: {<<: *worker, command: [serve, graph]}
  temporal: {<<: *worker, command: [serve, temporal]}
  location: {<<: *worker, command: [serve, location]}
  ensemble: {<<: *worker, command: [serve, ensemble]}
  spot: {<<: *worker, command: [serve, spot]}

  kafka:
    <<: *locked-down
    image: apache/kafka:4.3.2
    entrypoint: [sh, /servers/kafka.sh]
    networks: [servers]
    volumes: [./deploy/servers:/servers:ro, kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 1m

  mongodb:
    <<: *locked-down
    image: mongo:7.0
    user: mongodb
    entrypoint: [sh, /servers/mongodb.sh]
    environment:
      HOME: /tmp
      MONGODB_PASSWORD: ${MONGODB_PASSWORD:?}
      MONGODB_ADMIN_PASSWORD: ${MONGODB_ADMIN_PASSWORD:?}
    networks: [servers]
    volumes: [./deploy/servers:/servers:ro, mongodb:/data/db]
    healthcheck:
      test: [CMD, mongosh, --quiet, --file, /servers/mongodb-ready.js]
      interval: 10s
      timeout: 10s
      start_period: 1m

  prometheus:
    <<: *locked-down
    image: prom/prometheus:v3.5.0
    networks: [services]
    ports: [127.0.0.1:9090:9090]
    volumes: [./deploy/prometheus:/etc/prometheus:ro, prometheus:/prometheus]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *locked-down
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/byway.json
    networks: [services]
    ports: [127.0.0.1:3000:3000]
    volumes: [./deploy/grafana:/etc/grafana/provisioning:ro, grafana:/var/lib/grafana]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

networks:
  services:
  servers: {internal: true}

volumes:
  kafka:
  mongodb:
  prometheus:
  grafana:
