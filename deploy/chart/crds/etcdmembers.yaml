# Generated from src/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdmembers.quorate.dev
  labels:
    app.kubernetes.io/version: "0.1.0"
spec:
  group: quorate.dev
  names:
    kind: EtcdMember
    listKind: EtcdMemberList
    plural: etcdmembers
    singular: etcdmember
    shortNames:
      - em
    categories:
      - quorate
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.cluster
        - name: Role
          type: string
          jsonPath: .status.role
        - name: State
          type: string
          jsonPath: .status.state
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Host
          type: string
          jsonPath: .status.host
        - name: ID
          type: string
          jsonPath: .status.id
          priority: 1
        - name: Size
          type: integer
          jsonPath: .status.dbSize
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: One member of an EtcdCluster. Quorate alone writes it.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What Quorate intends for the member.
              type: object
              properties:
                cluster:
                  description: The EtcdCluster that it belongs to.
                  type: string
                ordinal:
                  description: The number in its name.
                  type: integer
                  format: int32
                epoch:
                  description: The history of the cluster that it belongs to.
                  type: integer
                  format: int64
                etcdName:
                  description: Its name in etcd.
                  type: string
                address:
                  description: The host name in its URLs.
                  type: string
                formerAddress:
                  description: What etcd may still know it by, after its node has moved.
                  type: string
                clientPort:
                  description: The port for clients.
                  type: integer
                  format: int32
                peerPort:
                  description: The port for peers.
                  type: integer
                  format: int32
                peerTLS:
                  description: Whether its peer URL is to be https.
                  type: boolean
                claim:
                  description: Its PersistentVolumeClaim.
                  type: string
                dataDirectory:
                  description: Where etcd's data is on the volume.
                  type: string
                storage:
                  description: What its claim was first made with.
                  type: object
                  properties:
                    size:
                      description: The size of each member's volume; three times the quota leaves room for logs and defragmentation. A larger size expands the volumes where their class allows it. Otherwise members are replaced, one at a time.
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      minimum: 1
                      x-kubernetes-validations:
                        - rule: type(self) == int || self.matches('^[0-9]{1,15}([.][0-9]+)?([KMGTP]i|[kMGTP])?$')
                          message: "must be a size such as 512Mi or 8Gi: write 4GiB as 4Gi, and 4GB as 4G"
                    className:
                      description: The storage class; if omitted, the default class. A new class replaces the members, one at a time.
                      type: string
                node:
                  description: Where its static pod is, if it is one.
                  type: object
                  properties:
                    name:
                      description: The node; absent for a first member on a temporary machine.
                      type: string
                    machine:
                      description: The node's Cluster API Machine, as namespace/name.
                      type: string
                    kubeadm:
                      description: Whether its static pod has the name, labels and annotation that kubeadm reads.
                      type: boolean
                machine:
                  description: Set if it is a Cluster API Machine, which has its name.
                  type: object
                  properties:
                    failureDomain:
                      description: Where the Machine is.
                      type: string
                avoid:
                  description: Where its first Pod should not go.
                  type: object
                  properties:
                    nodes:
                      description: Nodes that have other members.
                      type: array
                      items:
                        type: string
                    zones:
                      description: Zones that have other members.
                      type: array
                      items:
                        type: string
                    required:
                      description: It is made only to be elsewhere, so it waits rather than goes there.
                      type: boolean
                founder:
                  description: Whether it starts with the cluster, rather than joins as a learner.
                  type: boolean
                seeded:
                  description: Whether it began its epoch alone, from restored or recovered data.
                  type: boolean
                clusterToken:
                  description: Makes the cluster's ID unique. It is not a secret.
                  type: string
                initialCluster:
                  description: "For a founder: all the founders and their peer URLs."
                  type: string
                volumeID:
                  description: The one volume on which it may begin its data. Set once in an epoch.
                  type: string
                settings:
                  description: What it is to run with.
                  type: object
                  properties:
                    version:
                      description: The release of etcd.
                      type: string
                      maxLength: 16
                    image:
                      description: etcd's image, where the cluster overrides it.
                      type: string
                    agentImage:
                      description: The image that the agent is copied from.
                      type: string
                    resources:
                      description: The etcd container's requests and limits.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    template:
                      description: What is merged over the Pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    captures:
                      description: Whether it has the backup container.
                      type: boolean
                    storeClaims:
                      description: The claims of pvc:// stores that it mounts.
                      type: array
                      items:
                        type: string
                    machine:
                      description: What its Machine is made from.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    flags:
                      description: etcd's flags, other than those for identity and TLS.
                      type: object
                      additionalProperties:
                        type: string
                restartRequest:
                  description: The UID of the last task that restarted it.
                  type: string
                changedAt:
                  description: When it was last given something to start with.
                  type: string
                  format: date-time
                changedWhileDown:
                  description: It was broken before that, so the change is not blamed.
                  type: boolean
                retirement:
                  description: Set once it is to leave the cluster.
                  type: object
                  properties:
                    reason:
                      description: Why, as one stable word.
                      type: string
                      enum:
                        - ScaledDown
                        - Requested
                        - StorageChanged
                        - DataLost
                        - Corrupt
                        - Failed
                        - NeverJoined
                        - Removed
                        - Superseded
                        - GivenUp
                        - NodeLeft
                        - Outdated
                    message:
                      description: Why, for people.
                      type: string
              required:
                - cluster
                - ordinal
            status:
              description: What Quorate has seen of it.
              type: object
              properties:
                id:
                  description: etcd's ID for the member.
                  type: string
                clusterID:
                  description: etcd's ID for its cluster.
                  type: string
                role:
                  description: Its place in etcd's membership; Unknown while there is no quorum to ask.
                  type: string
                  enum:
                    - Unknown
                    - None
                    - Learner
                    - Follower
                    - Leader
                state:
                  description: What it is doing.
                  type: string
                  enum:
                    - Unknown
                    - Provisioning
                    - Starting
                    - Learning
                    - Serving
                    - WaitingForQuorum
                    - Unresponsive
                    - Crashing
                    - DataLost
                    - Leaving
                    - Hibernated
                message:
                  description: Why it is not serving.
                  type: string
                transitions:
                  description: Its last ten states, oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      state:
                        description: The state that it entered.
                        type: string
                        enum:
                          - Unknown
                          - Provisioning
                          - Starting
                          - Learning
                          - Serving
                          - WaitingForQuorum
                          - Unresponsive
                          - Crashing
                          - DataLost
                          - Leaving
                          - Hibernated
                      message:
                        description: Why.
                        type: string
                      at:
                        description: When.
                        type: string
                        format: date-time
                host:
                  description: The node or Machine that it runs on, or last ran on.
                  type: string
                version:
                  description: The release of etcd that it runs.
                  type: string
                dbSize:
                  description: Its database's size in bytes, to within a tenth or 1Mi.
                  type: integer
                  format: int64
                dbSizeInUse:
                  description: The part of that which defragmentation would keep.
                  type: integer
                  format: int64
                growth:
                  description: Roughly by how many bytes an hour that part has grown, over the last hour.
                  type: integer
                  format: int64
                syncLatency:
                  description: Roughly within how long 99 in 100 syncs of its log have ended.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                      message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                lag:
                  description: How many entries of the log it has yet to apply, rounded down to a power of ten; absent under 1,000.
                  type: integer
                  format: int64
                etcdStarts:
                  description: How often its container has started etcd.
                  type: integer
                  format: int32
                lastDefragmentation:
                  description: When it was last defragmented.
                  type: string
                  format: date-time
                lastRestore:
                  description: The revision that was restored onto it, and when.
                  type: object
                  properties:
                    revision:
                      description: etcd's revision.
                      type: integer
                      format: int64
                    time:
                      description: When.
                      type: string
                      format: date-time
                silentSince:
                  description: "On a Machine: since when its agent has not answered."
                  type: string
                  format: date-time
          required:
            - spec
