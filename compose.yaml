# This file has not been run; docs/operations.md describes the set-up that is tested.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up -d
#   docker compose exec web genetree login-link
#
# Put any other variable of docs/configuration.md into .env too.
x-genetree: &genetree
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://genetree:${POSTGRES_PASSWORD:?set it in .env}@postgres/genetree
    CELERY_BROKER_URL: redis://redis/0
    GENETREE_PUBLIC_URL: ${GENETREE_PUBLIC_URL:-http://127.0.0.1:8000}
  volumes: [home:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *genetree
    command: serve --only web --host 0.0.0.0 --web-processes 2
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"
  worker:
    <<: *genetree
    command: serve --only quick long
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: genetree
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U genetree
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

volumes:
  home:
  database:
