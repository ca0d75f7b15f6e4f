# The operator's image. Members copy their agent from it too.
image:
  repository: localhost/quorate
  tag: dev
  pullPolicy: IfNotPresent

# As [{name: NAME}]. Member Pods use them too, so they must exist in each cluster's namespace.
imagePullSecrets: []

# One leads and the others stand by. A member's Pod stays gone while no operator runs.
replicas: 2

etcd:
  # The tag is v<version>.
  imageRepository: gcr.io/etcd-development/etcd
  # For new clusters that name no version. Existing clusters keep theirs.
  defaultVersion: 3.6.18
  # One for each minor version. A cluster with a version such as "3.6" follows these, and an upgrade passes through them.
  newestReleases: [3.4.45, 3.5.37, 3.6.18, 3.7.5]
  # Of members' Pods, unless their template names one. Empty means the chart's own.
  priorityClassName: ""

# Empty means all. Otherwise the operator has rights in these namespaces alone, and they must exist.
watchNamespaces: []

# Serves only the EtcdClusters whose label quorate.dev/shard has this value. Empty serves those without the label.
shard: ""

rollout:
  # How many clusters move at once to a new agent, or to a new patch of etcd.
  maxConcurrentClusters: 1

hosts:
  nodes:
    # Lets clusters in the operator's own namespace run as static pods. Whoever may create one there has root on the nodes.
    enabled: false
  machines:
    # The API groups of the Cluster API providers whose machine templates may be used.
    infrastructureGroups: [infrastructure.cluster.x-k8s.io]

druid:
  # Runs etcd-druid's Etcd, EtcdOpsTask and EtcdCopyBackupsTask, whose CRDs you install, while no etcd-druid runs.
  enabled: false
  # Applies an edit of an Etcd at once, and not only on the annotation druid.gardener.cloud/operation=reconcile.
  autoReconcile: false

clusterDomain: cluster.local

monitoring:
  # PodMonitors and alert rules for the Prometheus Operator, whose CRDs must be there, and a dashboard for Grafana's sidecar.
  enabled: false
  # For all of them, so that your Prometheus selects them.
  labels: {}
  # Where your people read docs/runbooks.md.
  runbookURL: docs/runbooks.md

webhook:
  # Refuses others' changes to what Quorate owns.
  enabled: true

crds:
  # Helm installs CRDs and never upgrades them, so a Job does that before each upgrade. Turn it off to apply them yourself.
  upgrade: true

# Allow 64 MB, and 1 MB for each cluster of three.
resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 1Gi}

nodeSelector: {}
affinity: {}
# An entry for the not-ready or unreachable taint replaces the chart's own, which lasts 20 s.
tolerations: []
# Empty means the chart's own.
priorityClassName: ""
