image:
  # Required. Where you pushed pagefarm-api, pagefarm-worker-cpu and pagefarm-worker-cuda.
  repository: ""
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: s3://bucket/prefix.
store: ""
# Those of jobs that name none. Jobs may also ask for any queue that a pool serves.
engine: lite
tier: basic # of engine mineru

# A Secret whose entries become every pod's variables: see docs/how-to/kubernetes.md.
existingSecret: pagefarm
# Other variables of every pod, such as AWS_ENDPOINT_URL or PAGEFARM_RETENTION_DAYS.
env: {}

serviceAccount:
  annotations: {} # such as eks.amazonaws.com/role-arn

redis:
  # One Redis with an append-only file. If false, the Secret gives PAGEFARM_REDIS_URL.
  enabled: true
  image: redis:8-alpine
  storage: 8Gi
  storageClass: ""
  resources:
    requests: {cpu: 250m, memory: 1Gi}

api:
  replicas: 2
  serviceType: ClusterIP
  resources:
    requests: {cpu: "1", memory: 2Gi}
  nodeSelector: {}
  tolerations: []

ingest:
  # With both prefixes set, one pod reads the queue at sqsUrl, or else sweeps the source.
  source: ""
  output: ""
  sqsUrl: ""
  args: [] # such as [--priority, low]
  resources:
    requests: {cpu: 100m, memory: 256Mi}

# One Deployment each. What a pool leaves out comes from poolDefaults.
pools:
  cpu:
    queues: [lite, text, reduce] # without lite, the pool gpu-lite takes it
    minReplicas: 1
    resources:
      requests: {cpu: "2", memory: 6Gi}
      limits: {cpu: "2"}
  gpu-lite:
    enabled: auto
    queues: [lite]
    gpus: 1
    pagesPerReplica: 5000
    resources:
      requests: {cpu: "15", memory: 24Gi} # what a node of 16 cores can give
  gpu:
    enabled: auto
    queues: [mineru.basic]
    gpus: 1
    resources:
      requests: {cpu: "3", memory: 12Gi}

poolDefaults:
  enabled: true # or auto: only if it serves `engine`, and no other pool does
  queues: []
  gpus: 0 # cards for each pod; above 0, the pool runs the CUDA image
  slots: 0 # 0 lets the worker choose
  replicas: 1 # without KEDA
  minReplicas: 0
  maxReplicas: 10
  pagesPerReplica: 500 # KEDA asks for one pod for each of this many pages of backlog
  drainSeconds: 90
  # A read-only claim that holds MinerU's weights. Without one, each new pod downloads them.
  modelClaim: ""
  env: {}
  resources: {} # a worker plans for its CPU limit, or without one for its request
  nodeSelector: {}
  tolerations: []
  affinity: {}
  runtimeClassName: ""

keda:
  enabled: true
  pollingSeconds: 15
  cooldownSeconds: 300 # how long a pool stays up after its backlog shrinks

monitoring:
  # For the Prometheus Operator.
  serviceMonitor: false
  rules: "" # --set-file monitoring.rules=deploy/monitoring/alerts.yml
  labels: {}
