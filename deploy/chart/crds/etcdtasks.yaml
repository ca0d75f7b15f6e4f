# Generated from src/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdtasks.quorate.dev
  labels:
    app.kubernetes.io/version: "0.1.0"
spec:
  group: quorate.dev
  names:
    kind: EtcdTask
    listKind: EtcdTaskList
    plural: etcdtasks
    singular: etcdtask
    shortNames:
      - et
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
        - name: State
          type: string
          jsonPath: .status.state
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: One request for work on an EtcdCluster.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: The request, which cannot be changed.
              type: object
              properties:
                cluster:
                  description: The EtcdCluster, in this namespace.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                epoch:
                  description: The cluster's status.epoch that the task is meant for, so that it does nothing when it is applied again.
                  type: integer
                  format: int64
                  minimum: 1
                replaceMember:
                  description: Replaces a member by a new one on a new volume. If the old one is healthy, the new one votes first.
                  type: object
                  properties:
                    member:
                      description: The name of the EtcdMember.
                      type: string
                      minLength: 1
                      maxLength: 63
                  required:
                    - member
                restart:
                  description: Restarts etcd, without a new Pod.
                  type: object
                  properties:
                    member:
                      description: The name of one EtcdMember; if omitted, each in turn, the leader last.
                      type: string
                      maxLength: 63
                defragment:
                  description: Defragments now, whatever the waste and the maintenance windows.
                  type: object
                  properties:
                    member:
                      description: The name of one EtcdMember; if omitted, each in turn, the leader last.
                      type: string
                      maxLength: 63
                moveLeader:
                  description: Makes another member etcd's leader, with no election timeout.
                  type: object
                  properties:
                    to:
                      description: The name of the EtcdMember that is to lead.
                      type: string
                      minLength: 1
                      maxLength: 63
                  required:
                    - to
                rotateCA:
                  description: Replaces a CA that Quorate made, with overlap. The old client CA stays in use until finishClientTLS.
                  type: object
                  properties:
                    side:
                      description: Which CA; if omitted, each that Quorate made for this cluster.
                      type: string
                      enum:
                        - Client
                        - Peer
                finishClientTLS:
                  description: Says that all clients have moved to the new scheme and CA, so that the old ones stop working.
                  type: object
                finishBootstrap:
                  description: Says that nothing needs the first member's temporary machine any more. It leaves once the nodes' members vote.
                  type: object
                retireSource:
                  description: "Ends a migration: takes over the Services that clientService.aliases names, and removes the source's members."
                  type: object
                snapshot:
                  description: Takes a full snapshot now.
                  type: object
                restore:
                  description: Takes a snapshot, and then replaces the cluster's data by a backup's, in a new epoch.
                  type: object
                  properties:
                    toRevision:
                      description: The last revision to restore; if omitted, the latest.
                      type: integer
                      format: int64
                      minimum: 1
                    toTime:
                      description: The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.
                      type: string
                      format: date-time
                    keepRevision:
                      description: Goes on from the restored revision, rather than far past any that clients have seen. Clients that cache, such as Kubernetes, then miss changes.
                      type: boolean
                    prefix:
                      description: Makes only the keys under this prefix what they were, by writing to the live cluster, which goes on serving.
                      type: string
                      minLength: 1
                      maxLength: 4096
                    from:
                      description: The backup to restore; if omitted, the cluster's own.
                      type: object
                      properties:
                        url:
                          description: Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
                          type: string
                          maxLength: 900
                          x-kubernetes-validations:
                            - rule: self.matches('^(s3|gs|azblob|swift|pvc)://[^/]+(/.*)?$')
                              message: must be s3://, gs://, azblob://, swift:// or pvc://, then a bucket or claim, then a prefix
                            - rule: "!self.matches('/[.][.](/|$)')"
                              message: must not have .. in its path
                        secretRef:
                          description: The store's credentials; if omitted, the Pod's own cloud identity.
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        encryption:
                          description: The keys with which objects are encrypted before they leave the Pod.
                          type: object
                          properties:
                            secretRef:
                              description: Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
                              type: object
                              properties:
                                name:
                                  description: A Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              required:
                                - name
                          required:
                            - secretRef
                      required:
                        - url
                    assumeDead:
                      description: Members that do not answer, and that you have made sure will never serve again. If they do, clients that reach them directly see a second cluster.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                      maxItems: 50
                  x-kubernetes-validations:
                    - rule: "!has(self.toRevision) || !has(self.toTime)"
                      message: give toRevision or toTime, not both
                    - rule: "!has(self.prefix) || !(has(self.assumeDead) || (has(self.keepRevision) && self.keepRevision))"
                      message: a restore of a prefix takes neither assumeDead nor keepRevision
                restoreKeys:
                  description: Makes some keys what they were, by writing to the live cluster, which goes on serving.
                  type: object
                  properties:
                    toRevision:
                      description: The last revision to restore; if omitted, the latest.
                      type: integer
                      format: int64
                      minimum: 1
                    toTime:
                      description: The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.
                      type: string
                      format: date-time
                    prefixes:
                      description: The keys that begin with one of these. \xNN stands for any byte.
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 4096
                      maxItems: 1000
                    keys:
                      description: These keys, written likewise.
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 4096
                      maxItems: 1000
                    onlyDeleted:
                      description: Brings back the keys that are missing, and touches no other.
                      type: boolean
                    unchangedSince:
                      description: Leaves each key that has changed after this revision, such as a dry run's status.keys.liveRevision.
                      type: integer
                      format: int64
                      minimum: 1
                    dryRun:
                      description: Only says what would be done.
                      type: boolean
                    from:
                      description: The backup to take them from; if omitted, the cluster's own.
                      type: object
                      properties:
                        url:
                          description: Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
                          type: string
                          maxLength: 900
                          x-kubernetes-validations:
                            - rule: self.matches('^(s3|gs|azblob|swift|pvc)://[^/]+(/.*)?$')
                              message: must be s3://, gs://, azblob://, swift:// or pvc://, then a bucket or claim, then a prefix
                            - rule: "!self.matches('/[.][.](/|$)')"
                              message: must not have .. in its path
                        secretRef:
                          description: The store's credentials; if omitted, the Pod's own cloud identity.
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        encryption:
                          description: The keys with which objects are encrypted before they leave the Pod.
                          type: object
                          properties:
                            secretRef:
                              description: Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
                              type: object
                              properties:
                                name:
                                  description: A Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              required:
                                - name
                          required:
                            - secretRef
                      required:
                        - url
                  x-kubernetes-validations:
                    - rule: "!has(self.toRevision) || !has(self.toTime)"
                      message: give toRevision or toTime, not both
                    - rule: (has(self.prefixes) && size(self.prefixes) > 0) || (has(self.keys) && size(self.keys) > 0)
                      message: give prefixes or keys
                recoverQuorum:
                  description: Fences the members of a cluster without quorum, and begins a new epoch from the freshest survivor or backup.
                  type: object
                  properties:
                    assumeDead:
                      description: Members that do not answer, and that you have made sure will never serve again. If they do, clients that reach them directly see a second cluster.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                      maxItems: 50
                    dryRun:
                      description: Only says what would be done.
                      type: boolean
                verifyBackup:
                  description: Starts a real etcd from the backup, in a Pod of its own.
                  type: object
                compactBackups:
                  description: Merges the newest chain into a full snapshot, in a Pod of its own and with no load on etcd.
                  type: object
                copyBackups:
                  description: Copies to another store what that one lacks.
                  type: object
                  properties:
                    to:
                      description: The other store. Objects stay encrypted as they are.
                      type: object
                      properties:
                        url:
                          description: Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
                          type: string
                          maxLength: 900
                          x-kubernetes-validations:
                            - rule: self.matches('^(s3|gs|azblob|swift|pvc)://[^/]+(/.*)?$')
                              message: must be s3://, gs://, azblob://, swift:// or pvc://, then a bucket or claim, then a prefix
                            - rule: "!self.matches('/[.][.](/|$)')"
                              message: must not have .. in its path
                        secretRef:
                          description: The store's credentials; if omitted, the Pod's own cloud identity.
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        encryption:
                          description: The keys with which objects are encrypted before they leave the Pod.
                          type: object
                          properties:
                            secretRef:
                              description: Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
                              type: object
                              properties:
                                name:
                                  description: A Secret in the cluster's namespace.
                                  type: string
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              required:
                                - name
                          required:
                            - secretRef
                      required:
                        - url
                      x-kubernetes-validations:
                        - rule: "!has(self.encryption)"
                          message: a copy keeps its objects' encryption
                    waitForHandover:
                      description: Waits up to this long for the backup to have the cluster's last write, and then copies either way.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                  required:
                    - to
                rotateUser:
                  description: Gives a user a new password and certificate. The old ones stop working at once.
                  type: object
                  properties:
                    user:
                      description: The name of the EtcdUser.
                      type: string
                      minLength: 1
                      maxLength: 63
                  required:
                    - user
                promote:
                  description: Makes a standby the primary, once its source has handed over.
                  type: object
                  properties:
                    force:
                      description: Does not ask the source, which must be silent. Writes that the standby lacks are lost.
                      type: boolean
                handOver:
                  description: Stops writes for good, stores a last snapshot, and fences the members. Any one standby may then be promoted.
                  type: object
                moveOut:
                  description: Lets the members of another EtcdCluster join, and take the place of this one's. `quorate migrate` makes it.
                  type: object
                  properties:
                    to:
                      description: The EtcdCluster that joins, as NAMESPACE/NAME at its own site.
                      type: string
                      maxLength: 130
                      pattern: ^[-a-z0-9]+/[-a-z0-9]+$
                  required:
                    - to
                expireAfter:
                  description: How long the task is kept once it has finished. If omitted, it stays; with metadata.generateName, for 1h.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                      message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
              required:
                - cluster
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: "a task cannot be changed: make a new one"
                - rule: "[has(self.replaceMember), has(self.restart), has(self.defragment), has(self.rotateCA), has(self.finishClientTLS), has(self.snapshot), has(self.restore), has(self.restoreKeys), has(self.recoverQuorum), has(self.verifyBackup), has(self.compactBackups), has(self.copyBackups), has(self.finishBootstrap), has(self.retireSource), has(self.rotateUser), has(self.promote), has(self.handOver), has(self.moveOut), has(self.moveLeader)].exists_one(given, given)"
                  message: give exactly one of replaceMember, restart, defragment, rotateCA, finishClientTLS, snapshot, restore, restoreKeys, recoverQuorum, verifyBackup, compactBackups, copyBackups, finishBootstrap, retireSource, rotateUser, promote, handOver, moveOut and moveLeader
                - rule: has(self.epoch) || !(has(self.promote) || has(self.handOver) || has(self.moveOut))
                  message: "promote, handOver and moveOut need epoch: give the cluster's status.epoch"
                - rule: has(self.epoch) || !(has(self.restore) || has(self.restoreKeys) || has(self.recoverQuorum))
                  message: "restoreKeys, restore and recoverQuorum need epoch: give the cluster's status.epoch"
            status:
              description: How it went.
              type: object
              properties:
                state:
                  description: How the task stands.
                  type: string
                  enum:
                    - Pending
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                message:
                  description: What came of it, or what it waits for.
                  type: string
                startedAt:
                  description: When it began to run.
                  type: string
                  format: date-time
                finishedAt:
                  description: When it ended.
                  type: string
                  format: date-time
                revision:
                  description: The revision that was stored, restored or verified.
                  type: integer
                  format: int64
                took:
                  description: How long the work on the backup took.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                      message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                reason:
                  description: Why work on the backup failed, in one word such as OutsideWindow.
                  type: string
                keys:
                  description: What a restore of keys did, or would do. Only restoreKeys names them.
                  type: object
                  properties:
                    liveRevision:
                      description: The cluster's revision when the keys were compared.
                      type: integer
                      format: int64
                    put:
                      description: Those that were missing.
                      type: object
                      properties:
                        count:
                          description: How many keys.
                          type: integer
                          format: int64
                        keys:
                          description: The first of them, up to 8 KB.
                          type: array
                          items:
                            type: string
                    overwritten:
                      description: Those that had another value or lease.
                      type: object
                      properties:
                        count:
                          description: How many keys.
                          type: integer
                          format: int64
                        keys:
                          description: The first of them, up to 8 KB.
                          type: array
                          items:
                            type: string
                    deleted:
                      description: Those that did not exist at the moment.
                      type: object
                      properties:
                        count:
                          description: How many keys.
                          type: integer
                          format: int64
                        keys:
                          description: The first of them, up to 8 KB.
                          type: array
                          items:
                            type: string
                    left:
                      description: Those that changed after they were compared, and were left as they are.
                      type: object
                      properties:
                        count:
                          description: How many keys.
                          type: integer
                          format: int64
                        keys:
                          description: The first of them, up to 8 KB.
                          type: array
                          items:
                            type: string
                    unchanged:
                      description: How many needed no change.
                      type: integer
                      format: int64
                conditions:
                  description: "One condition, which is true: Reconciling, then Ready if it succeeds and else Stalled."
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum:
                          - Unknown
                          - "True"
                          - "False"
                      reason:
                        description: Why, as one stable word.
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      observedGeneration:
                        description: The generation that it was judged against.
                        type: integer
                        format: int64
                      lastTransitionTime:
                        description: When `status` last changed.
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
              default:
                conditions:
                  - type: Reconciling
                    status: "True"
                    reason: Pending
                    message: the operator has not taken it up yet
          required:
            - spec
