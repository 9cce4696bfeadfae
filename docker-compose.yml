# A farm on one machine: `make env`, then `docker compose up --build`. See docs/how-to/compose.md.
name: pagefarm

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run `make env`}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run `make env`}

x-settings: &settings
  <<: *s3-keys
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  AWS_ENDPOINT_URL: http://seaweedfs:8333
  PAGEFARM_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make env`}@redis:6379/0
  PAGEFARM_STORE: s3://pagefarm/store
  PAGEFARM_ENGINE: ${PAGEFARM_ENGINE:-lite}
  PAGEFARM_INGEST_SOURCE: s3://documents/in
  PAGEFARM_INGEST_OUTPUT: s3://documents/out

x-service: &service
  env_file: [{path: .env, required: false}]
  environment: *settings
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on: &backends
    redis: {condition: service_healthy}
    buckets: {condition: service_completed_successfully}

x-thin: &thin
  <<: *service
  build: {context: ., dockerfile: api/Dockerfile}

x-worker: &worker
  <<: *service
  environment: &worker-settings
    <<: *settings
    PAGEFARM_MODEL_DIR: /models
    PAGEFARM_PROBE_PORT: "8001"
  volumes: ["models:/models"]
  shm_size: 1gb
  stop_grace_period: 45s # PAGEFARM_DRAIN_SECONDS and 20 more
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz')"]
    interval: 10s
    timeout: 10s
    start_period: 10m # a GPU's warm-up

services:
  redis:
    image: redis:8-alpine
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --requirepass
      - ${REDIS_PASSWORD:?run `make env`}
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run `make env`}
    volumes: ["redis:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 1m

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      # Only the S3 gateway checks keys, so the rest stays on the container's loopback.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=4000 # 1 TB, taken as it is needed
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:${S3_PORT:-8333}:8333"]
    volumes: ["objects:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

  buckets:
    <<: *thin
    command: [create-bucket, "s3://pagefarm", "s3://documents"]
    restart: "no"
    depends_on:
      seaweedfs: {condition: service_healthy}

  api:
    <<: *thin
    command: [api, --host, 0.0.0.0, --port, "8000"]
    stop_grace_period: 20s # to finish its requests and give back its work
    environment:
      <<: *settings
      PAGEFARM_ADMIN_KEYS: ${PAGEFARM_API_KEY:?run `make env`},${PAGEFARM_ADMIN_KEYS:-}
      PAGEFARM_API_KEY: ${PAGEFARM_API_KEY:?run `make env`} # ingestion's prefixes are this key's
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 5s
      timeout: 10s
      start_period: 1m

  ingest:
    <<: *thin
    command: [ingest, --watch]
    environment:
      <<: *settings
      PAGEFARM_URL: http://api:8000
      PAGEFARM_API_KEY: ${PAGEFARM_API_KEY:?run `make env`}
    depends_on:
      api: {condition: service_healthy}

  worker:
    <<: *worker
    build: {context: ., dockerfile: workers/Dockerfile, target: cpu}
    command: [worker, --engine, "${WORKER_ENGINE:-lite}"]
    cpus: ${WORKER_CPUS:-2} # a worker sizes its slots from this

  gpu-lite-worker:
    <<: *worker
    profiles: [gpu-lite]
    build: &cuda {context: ., dockerfile: workers/Dockerfile, target: cuda}
    command: [worker, --engine, lite]
    environment:
      <<: *worker-settings
      PAGEFARM_DEVICE: cuda
    cpus: ${GPU_WORKER_CPUS:-0} # 0 is all
    deploy: &every-card
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  models:
    <<: *service
    profiles: [gpu]
    build: *cuda
    command: [models, download, --device, cuda, --model-dir, /models]
    volumes: ["models:/models"]
    restart: "no"
    depends_on: {}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: *cuda
    command: [worker, --engine, mineru]
    depends_on:
      <<: *backends
      models: {condition: service_completed_successfully}
    deploy: *every-card

volumes:
  redis:
  objects:
  models:
