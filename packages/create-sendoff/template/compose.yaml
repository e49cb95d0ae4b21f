# For development.
services:
  postgres:
    image: postgres:18
    environment: { POSTGRES_USER: app, POSTGRES_PASSWORD: app }
    ports: ["127.0.0.1:5432:5432"]
    healthcheck: { test: "pg_isready --host 127.0.0.1 --username app", interval: 1s, retries: 60 }
  redis:
    image: redis:8
    # Under any other policy, a full Redis may drop jobs or their locks.
    command: redis-server --maxmemory-policy noeviction --appendonly yes
    ports: ["127.0.0.1:6379:6379"]
    healthcheck: { test: "redis-cli ping", interval: 1s, retries: 60 }
