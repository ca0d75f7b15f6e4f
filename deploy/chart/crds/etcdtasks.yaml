# Generated from src/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdtasks.quorate.dev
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
                expireAfter:
                  description: "How long the task is kept once it has finished. Default: 1h."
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
                - rule: "[has(self.replaceMember), has(self.restart), has(self.defragment), has(self.rotateCA), has(self.finishClientTLS)].exists_one(given, given)"
                  message: give exactly one of replaceMember, restart, defragment, rotateCA and finishClientTLS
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
          required:
            - spec
