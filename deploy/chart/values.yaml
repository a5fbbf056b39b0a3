# The default for every other name. With `kyverno`, the names match Kyverno's. The namespace is the release's.
installName: reeve
# Each of these can be set alone. Empty means that it follows installName.
names:
  serviceName: ''
  configMapName: ''
  backgroundServiceAccount: ''
  webhookPrefix: ''
  metricPrefix: ''

# No image is published: build one, as docs/install.md shows.
image:
  registry: localhost
  repository: reeve
  # Empty means the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
# For every Pod, as [{name: SECRET}].
imagePullSecrets: []

# Settings for every service that has them, named as their flags are but in camel case: `--log-level` is logLevel.
# `reeve run all --help` lists them. Each service also has `settings` of its own, which win.
settings:
  # To change this on an installation that has run, follow docs/upgrading.md.
  shards: 16
  # Registries and signatures: see docs/images.md. Mount a file with pods.extraVolumes and pods.extraVolumeMounts.
  # imagePullSecrets: regcred,team-a/regcred
  # registryCaFile: /etc/registries/ca.crt
  # trustedRootFile: /etc/sigstore/trusted_root.json

# The ConfigMap, whose changes apply without a restart. docs/configuration.md describes each key.
config:
  # False leaves the ConfigMap to you.
  create: true
  # Added to and taken from the default filters, as '[Kind,namespace,name]'. `resourceFilters` replaces the defaults.
  resourceFiltersInclude: []
  resourceFiltersExclude: []
  excludeGroups: [system:nodes]
  excludeUsernames: []
  excludeRoles: []
  excludeClusterRoles: []
  defaultRegistry: docker.io
  enableDefaultRegistryMutation: true
  generateSuccessEvents: false
  successEventActions: ''
  # Takes namespaceSelector and objectSelector.
  webhooks: {}
  webhookAnnotations:
    admissions.enforcer/disabled: 'true'
  webhookLabels: {}
  matchConditions: []
  maxContextSize: 2Mi

# For every Pod. A service, `nats` or `jobs` replaces any of these by naming it in its own section;
# only podSecurityContext is merged.
pods:
  priorityClassName: ''
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty means: spread over nodes and zones as far as the cluster allows.
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  # On OpenShift, set runAsUser, runAsGroup and fsGroup to null.
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile:
      type: RuntimeDefault
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# Each service takes `settings`, and `hostNetwork`, which the restricted Pod Security profile forbids. Services that
# share a node's network need different ports.
admission:
  enabled: true
  replicas: 2
  httpPort: 8080
  webhookPort: 9443
  # How long a replica goes on answering after it has been taken out of the Service.
  preStopSeconds: 10
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 384Mi }

worker:
  enabled: true
  replicas: 2
  httpPort: 8080
  resources:
    requests: { cpu: 100m, memory: 160Mi }
    limits: { memory: 384Mi }
  # Needs an adapter that serves the backlog through Kubernetes' external metrics API.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 8
    backlogPerWorker: 500

reconciler:
  enabled: true
  replicas: 1
  httpPort: 8080
  resources:
    requests: { cpu: 50m, memory: 160Mi }
    limits: { memory: 512Mi }

# With it switched off, admission and the workers send no results.
reports:
  enabled: true
  replicas: 1
  httpPort: 8080
  resources:
    requests: { cpu: 50m, memory: 160Mi }
    limits: { memory: 512Mi }

cleanup:
  enabled: true
  replicas: 1
  httpPort: 8080
  resources:
    requests: { cpu: 10m, memory: 128Mi }
    limits: { memory: 384Mi }

# The standby keeps its own index, and answers queries too.
constraints:
  enabled: true
  replicas: 2
  httpPort: 8080
  apiPort: 8090
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { cpu: 500m, memory: 512Mi }

# A webhook that only ever warns. It has a Deployment of its own, even with all.enabled.
advisory:
  enabled: false
  replicas: 2
  httpPort: 8080
  advisoryPort: 8443
  # Besides kube-system, kube-public, kube-node-lease and Reeve's own.
  excludeNamespaces: []
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { cpu: 200m, memory: 256Mi }

console:
  enabled: true
  replicas: 1
  httpPort: 8080
  consolePort: 8000
  resources:
    requests: { cpu: 10m, memory: 96Mi }
    limits: { memory: 256Mi }

# Every service in one Pod, in place of the Deployments above. It keeps their settings and ports. See values-small.yaml.
all:
  enabled: false
  replicas: 1
  httpPort: 8080
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 512Mi }

# A controller is a ServiceAccount. `extraResources` are RBAC rules that widen it.
admissionController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }
# The workers and the reconciler.
backgroundController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }
# It scans what Kubernetes' `view` role may read, and what is granted here or by a labelled ClusterRole.
reportsController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }
# It may delete only what is granted here, or by a labelled ClusterRole: see docs/cleanup.md.
cleanupController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }
# It reads the policy kinds that it has adapters for. Any other must be granted here, or by a labelled ClusterRole.
constraintsController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }
consoleController:
  serviceAccount: { annotations: {} }
  rbac: { extraResources: [] }

# The hooks that run before an install or upgrade, and before an uninstall.
jobs:
  resources:
    requests: { cpu: 10m, memory: 96Mi }
    limits: { memory: 256Mi }
crds:
  # Creates the CRDs that are missing, and updates those that Reeve created. It never touches Kyverno's.
  install: true

nats:
  image:
    registry: docker.io
    repository: library/nats
    tag: 2.15.3-alpine
    pullPolicy: IfNotPresent
  # Servers, and the copies that are kept of the stream and the buckets. Choose it before the first install.
  replicas: 3
  storage:
    size: 5Gi
    # Empty means the cluster's default class.
    className: ''
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }
  external:
    # With a URL, such as tls://nats.example.com:4222, the chart runs no NATS and makes no credentials.
    url: ''
    # Holds `user`, `password` and, with privateCa, `ca.crt`. Empty means one for each service: INSTALL-nats-SERVICE.
    secretName: ''
    privateCa: false

podDisruptionBudgets:
  enabled: true

# Ingress only. Each list holds NetworkPolicy peers.
networkPolicies:
  enabled: true
  # Empty means anywhere, since most clusters offer no way to select the API server.
  webhookFrom: []
  # Empty means anywhere.
  metricsFrom: []
  # Empty means nowhere: kubectl port-forward needs no rule.
  consoleFrom: []
  # Who may reach the constraints API, which asks every caller for a token. Empty is anyone.
  constraintsFrom: []

# Gives Reeve's API calls a priority level other than the one that all ServiceAccounts share.
flowSchema:
  enabled: false
  priorityLevel: workload-high
  matchingPrecedence: 1000

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: { enabled: false, interval: 30s, labels: {} }
  prometheusRule: { enabled: false, labels: {} }
  dashboards:
    enabled: false
    labels: { grafana_dashboard: '1' }
