# Set SECRET_KEY and POSTGRES_PASSWORD in deploy/.env, then: docker compose -f deploy/compose.yaml up --build
name: podfate

x-podfate: &podfate
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  environment:
    DATABASE_URL: postgresql://podfate:${POSTGRES_PASSWORD:?}@postgres/podfate
    REDIS_URL: redis://redis/0
    SECRET_KEY: ${SECRET_KEY:?}
    PUBLIC_URL: ${PUBLIC_URL:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *podfate
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 30s
  worker:
    <<: *podfate
    command: [worker]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: podfate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, podfate]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # lost messages are sent again from the database

volumes:
  postgres:
