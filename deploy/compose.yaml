# Copy example.env to .env, fill it in, and run `docker compose up --detach --build` in this folder.
x-spankeep: &spankeep
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  init: true
  env_file: [.env]
  environment:
    DATABASE_URL: postgres://spankeep@database/spankeep
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    REDIS_URL: redis://broker:6379/0
    SPANKEEP_URL: https://${SPANKEEP_HOST:?Set it in .env}
    SPANKEEP_LOG_FORMAT: json
    FORWARDED_ALLOW_IPS: "*"  # Only the proxy can reach the web server.
    OMP_NUM_THREADS: "1"
  volumes: ["home:/var/lib/spankeep"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    web: {condition: service_healthy}

x-patiently: &patiently
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      SPANKEEP_HOST: ${SPANKEEP_HOST}
      SPANKEEP_UPSTREAM: web:8000
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]

  web:
    <<: *spankeep
    command: [serve, --bind, "0.0.0.0:8000"]
    depends_on:
      database: {condition: service_healthy}
      broker: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60m  # An upgrade backs up first.

  short:
    <<: *spankeep
    command: [worker, short]
    healthcheck: {<<: *patiently, test: [CMD, spankeep, ready, short]}

  long:
    <<: *spankeep
    command: [worker, long]
    deploy: {replicas: 2}
    healthcheck: {<<: *patiently, test: [CMD, spankeep, ready, long]}

  beat:
    <<: *spankeep
    command: [worker, beat]
    healthcheck: {<<: *patiently, test: [CMD, spankeep, ready, beat]}

  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 512mb
    command: [postgres, -c, shared_buffers=1GB, -c, work_mem=32MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: spankeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, spankeep]
      interval: 5s
      start_period: 60s

  # It keeps nothing: jobs are rows in the database, and the scheduler announces them again.
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  home:
  database:
  certificates:
