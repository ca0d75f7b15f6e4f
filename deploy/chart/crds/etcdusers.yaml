# Generated from src/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdusers.quorate.dev
  labels:
    app.kubernetes.io/version: "0.1.0"
spec:
  group: quorate.dev
  names:
    kind: EtcdUser
    listKind: EtcdUserList
    plural: etcdusers
    singular: etcduser
    shortNames:
      - eu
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
        - name: Ready
          type: string
          jsonPath: .status.conditions[0].status
        - name: State
          type: string
          jsonPath: .status.conditions[0].reason
        - name: Secret
          type: string
          jsonPath: .status.secretName
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: One user of an EtcdCluster's etcd, with this object's name. Deleting it revokes the user.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What you ask for.
              type: object
              properties:
                cluster:
                  description: The EtcdCluster, in this namespace.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: "cannot be changed: make a new EtcdUser"
                permissions:
                  description: All that the user may do.
                  type: array
                  items:
                    type: object
                    properties:
                      prefix:
                        description: The keys that begin with this. An empty one is all keys.
                        type: string
                        maxLength: 1024
                      access:
                        description: "What the user may do with them. Default: ReadWrite."
                        type: string
                        enum:
                          - Read
                          - Write
                          - ReadWrite
                    required:
                      - prefix
                  maxItems: 100
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - prefix
                secretName:
                  description: The Secret that gets its password and, with auth on and Managed client TLS, its certificate; if omitted, NAME-etcd-user.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                login:
                  description: "Certificate: its certificate identifies it, and so does its password. Password: its certificate has no common name, as etcd's HTTP gateway requires, and only admits it to TLS. Default: Certificate."
                  type: string
                  enum:
                    - Certificate
                    - Password
              required:
                - cluster
              x-kubernetes-validations:
                - rule: has(self.secretName) == has(oldSelf.secretName) && (!has(self.secretName) || self.secretName == oldSelf.secretName)
                  message: "secretName cannot be changed: make a new EtcdUser"
            status:
              description: How it stands.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: "Ready: the Secret is there, and etcd enforces these permissions. Until then, also Reconciling or Stalled."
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
                secretName:
                  description: Its Secret.
                  type: string
                rotation:
                  description: The UID of the last task that gave it new credentials, or what a move has carried over.
                  type: string
                applied:
                  description: "Quorate's own: identifies what etcd was last given for this user."
                  type: string
              default:
                observedGeneration: -1
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name != 'root'
              message: "root is the cluster's own user: see its spec.auth"
            - rule: self.metadata.name.size() <= 63
              message: "metadata.name is too long for a certificate: at most 63 characters"
