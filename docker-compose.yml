name: acta

x-environment: &environment
  DATABASE_URL: postgres://acta_owner@postgres:5432/acta
  # Apart from the URL, so that the password needs no percent-encoding.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?Copy .env.example to .env and set a password}
  HOST: 0.0.0.0
  PORT: 3000

x-acta: &acta
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment: *environment

x-server: &server
  <<: *acta
  restart: unless-stopped
  # Longer than ACTA_SHUTDOWN_SECONDS, so that a process can hand its work back.
  stop_grace_period: 20s
  depends_on:
    deploy:
      condition: service_completed_successfully
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 5s
    timeout: 5s
    start_period: 20s

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    stop_grace_period: 1m
    environment:
      # Not `acta`: PostgreSQL puts a user's new tables in the schema of the same name.
      POSTGRES_USER: acta_owner
      POSTGRES_DB: acta
      POSTGRES_PASSWORD: *password
    volumes:
      # From version 18, the image keeps its data in a subfolder of this one.
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: while the image initialises, a temporary server answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=acta_owner, --dbname=acta]
      interval: 2s
      timeout: 5s
      start_period: 1m

  deploy:
    <<: *acta
    command: [sh, -c, acta migrate && acta apply-schema /project && acta deploy /project]
    depends_on:
      postgres:
        condition: service_healthy
    volumes:
      - type: bind
        source: ${ACTA_PROJECT:-./examples/loan}
        target: /project
        read_only: true

  api:
    <<: *server
    command: [acta, api]
    ports:
      - ${ACTA_PUBLISH:-127.0.0.1:3000}:3000

  worker:
    <<: *server
    command: [acta, worker]
    environment:
      <<: *environment
      ACTA_WORKER_HEALTH_PORT: 3000

volumes:
  postgres:
