# Generated from src/api by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdclusters.quorate.dev
  labels:
    app.kubernetes.io/version: "0.1.0"
spec:
  group: quorate.dev
  names:
    kind: EtcdCluster
    listKind: EtcdClusterList
    plural: etcdclusters
    singular: etcdcluster
    shortNames:
      - ec
    categories:
      - quorate
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.voters
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Quorum
          type: string
          jsonPath: .status.conditions[?(@.type=="QuorumReached")].status
        - name: Replicas
          type: integer
          jsonPath: .spec.replicas
        - name: Voters
          type: integer
          jsonPath: .status.voters
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Leader
          type: string
          jsonPath: .status.leader
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Operation
          type: string
          jsonPath: .status.lastOperation.description
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: An etcd cluster that Quorate creates, changes and heals.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What you ask for. Quorate never writes to it.
              type: object
              properties:
                replicas:
                  description: "The number of voting members: 1, 3, 5 or 7, and at least 3 in production. 0 stops them and keeps their data. Default: 3."
                  type: integer
                  format: int32
                  default: 3
                  x-kubernetes-validations:
                    - rule: self in [0, 1, 3, 5, 7]
                      message: "must be 0, 1, 3, 5 or 7: an even count survives no more failures than the odd one below"
                version:
                  description: The release of etcd, such as 3.6.18; or a minor version in quotes, such as "3.6", to follow the chart's newest patch of it. If omitted, the release at creation is kept in status and never moves.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches('^v?3[.][4-7]([.][0-9]{1,3})?$')
                      message: "unknown version: must be etcd 3.4, 3.5, 3.6 or 3.7, or a release of one, such as 3.6.18"
                paused:
                  description: While true, Quorate only brings back members' Pods and renews their certificates, and status stays live.
                  type: boolean
                hosts:
                  description: "Where the members run: one kind of host."
                  type: object
                  properties:
                    pods:
                      description: Each member is a Pod with a volume claim.
                      type: object
                      properties:
                        storage:
                          description: Each member's PersistentVolumeClaim.
                          type: object
                          properties:
                            size:
                              description: "The size of each member's volume; three times the quota leaves room for logs and defragmentation. A larger size expands the volumes where their class allows it. Otherwise members are replaced, one at a time. Default: 24Gi."
                              x-kubernetes-int-or-string: true
                              maxLength: 32
                              minimum: 1
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches('^[0-9]{1,15}([.][0-9]+)?([KMGTP]i|[kMGTP])?$')
                                  message: "must be a size such as 512Mi or 8Gi: write 4GiB as 4Gi, and 4GB as 4G"
                            className:
                              description: The storage class; if omitted, the default class. A new class replaces the members, one at a time.
                              type: string
                        resources:
                          description: The requests and limits of the etcd container; if omitted, it requests 100m and 128Mi. A change is made in place where Kubernetes allows it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        template:
                          description: A Pod's metadata and spec, merged over each member's Pod. Lists of named things, such as containers, env and volumes, merge by name, and other lists replace. Quorate's own labels, names and command stay.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        domain:
                          description: Members advertise MEMBER.DOMAIN, which your DNS must lead to their Pods, also from another Kubernetes cluster. A change replaces each member.
                          type: string
                          maxLength: 180
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)+$
                          x-kubernetes-validations:
                            - rule: "!self.endsWith('.svc')"
                              message: give the whole domain, or leave it out for the usual names
                    nodes:
                      description: Each member is a static pod on a node, so that the API server can run on it.
                      type: object
                      properties:
                        selector:
                          description: The nodes that may have a member; if omitted, the control plane's.
                          type: object
                          properties:
                            matchLabels:
                              description: Labels that a node must have.
                              type: object
                              additionalProperties:
                                type: string
                            matchExpressions:
                              description: Further requirements, as in any label selector.
                              type: array
                              items:
                                type: object
                                properties:
                                  key:
                                    description: The label.
                                    type: string
                                  operator:
                                    description: How it is compared.
                                    type: string
                                    enum:
                                      - In
                                      - NotIn
                                      - Exists
                                      - DoesNotExist
                                  values:
                                    description: For In and NotIn.
                                    type: array
                                    items:
                                      type: string
                                required:
                                  - key
                                  - operator
                        dataDirectory:
                          description: "Where each node keeps its member's data. Default: /var/lib/etcd."
                          type: string
                          default: /var/lib/etcd
                          maxLength: 200
                          x-kubernetes-validations:
                            - rule: self.matches('^(/[A-Za-z0-9_][-A-Za-z0-9_.]*){2,}$')
                              message: must be an absolute path, two or more folders deep, such as /var/lib/etcd
                            - rule: self == oldSelf
                              message: cannot be changed
                        manifestDirectory:
                          description: "The kubelets' staticPodPath. Default: /etc/kubernetes/manifests."
                          type: string
                          default: /etc/kubernetes/manifests
                          maxLength: 200
                          x-kubernetes-validations:
                            - rule: self.matches('^(/[A-Za-z0-9_][-A-Za-z0-9_.]*){2,}$')
                              message: must be an absolute path, two or more folders deep, such as /var/lib/etcd
                            - rule: self == oldSelf
                              message: cannot be changed
                        clientPort:
                          description: "The port for clients. A member also takes the next four. Default: 2379."
                          type: integer
                          format: int32
                          default: 2379
                          minimum: 1024
                          maximum: 65531
                          x-kubernetes-validations:
                            - rule: self == oldSelf
                              message: cannot be changed
                        resources:
                          description: The requests and limits of the etcd container.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        template:
                          description: Merged over each static pod, as for Pods. A static pod can refer to no Secret, ConfigMap or service account.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    machines:
                      description: Each member is a Cluster API Machine that never becomes a Node. A change of what a Machine is made from replaces the members, one at a time.
                      type: object
                      properties:
                        clusterName:
                          description: The Cluster that this etcd serves, in this namespace.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          x-kubernetes-validations:
                            - rule: self == oldSelf
                              message: cannot be changed
                        controlPlaneRef:
                          description: The KubeadmControlPlane that is given the endpoints. If omitted, the Cluster's, if it is of that kind.
                          type: object
                          properties:
                            apiGroup:
                              description: Its API group.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            kind:
                              description: Its kind.
                              type: string
                              maxLength: 63
                              pattern: ^[A-Z][A-Za-z0-9]*$
                            name:
                              description: Its name, in this namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - apiGroup
                            - kind
                            - name
                          x-kubernetes-validations:
                            - rule: self.kind == 'KubeadmControlPlane' && self.apiGroup == 'controlplane.cluster.x-k8s.io'
                              message: must name a KubeadmControlPlane of controlplane.cluster.x-k8s.io; leave it out for any other kind of control plane
                        infrastructureRef:
                          description: Any provider's machine template. Its image must have containerd and a kubelet.
                          type: object
                          properties:
                            apiGroup:
                              description: Its API group.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            kind:
                              description: Its kind.
                              type: string
                              maxLength: 63
                              pattern: ^[A-Z][A-Za-z0-9]*$
                            name:
                              description: Its name, in this namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - apiGroup
                            - kind
                            - name
                          x-kubernetes-validations:
                            - rule: self.kind.matches('.Template$')
                              message: must name a template, such as an AWSMachineTemplate
                        kubernetesVersion:
                          description: A Machine's spec.version, by which some providers choose its image. If omitted, the control plane's at the time.
                          type: string
                          maxLength: 100
                          pattern: ^v?[0-9]+[.][0-9]+[.][0-9]+[-+.A-Za-z0-9]*$
                        format:
                          description: "The kind of bootstrap data that the image reads. Default: cloud-config."
                          type: string
                          enum:
                            - cloud-config
                            - ignition
                            - bottlerocket
                        files:
                          description: Further files.
                          type: array
                          items:
                            type: object
                            properties:
                              path:
                                description: Where it is written.
                                type: string
                                maxLength: 255
                                x-kubernetes-validations:
                                  - rule: self.matches('^(/[^/[:cntrl:]]+)+$') && !self.matches('/[.][.]?(/|$)')
                                    message: must be an absolute path, with no . or .. in it
                                  - rule: "!self.matches('^/etc/(quorate(/|$)|.*[/-]quorate[-.][^/]*$)')"
                                    message: Quorate keeps its own files under /etc/quorate and under names with quorate in them
                              content:
                                description: Its text, which is written as it is.
                                type: string
                                maxLength: 65536
                              permissions:
                                description: "In octal, and in quotes. Default: 0644."
                                type: string
                                pattern: ^0?[0-7]{3}$
                              owner:
                                description: USER or USER:GROUP; if omitted, root.
                                type: string
                                pattern: ^[a-z_][-a-z0-9_]{0,31}(:[a-z_][-a-z0-9_]{0,31})?$
                            required:
                              - path
                          maxItems: 50
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - path
                        users:
                          description: Further accounts.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                description: The account, which has no password.
                                type: string
                                maxLength: 32
                                pattern: ^[a-z_][-a-z0-9_]*$
                              groups:
                                description: Further groups, which the image must have.
                                type: array
                                items:
                                  type: string
                                  pattern: ^[a-z_][-a-z0-9_]{0,31}$
                                maxItems: 20
                              sshAuthorizedKeys:
                                description: Public keys, one line each.
                                type: array
                                items:
                                  type: string
                                  maxLength: 8192
                                  pattern: ^[^\x00-\x1f]+[\r\n]*$
                                maxItems: 20
                              shell:
                                description: Its login shell.
                                type: string
                                pattern: ^/[-/._A-Za-z0-9]+$
                              sudo:
                                description: Whether it may become root.
                                type: boolean
                            required:
                              - name
                          maxItems: 50
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                        commandsBefore:
                          description: Shell commands that run once, before the kubelet starts. If one fails, the Machine does not start etcd.
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 16384
                            pattern: ^[^\x00]*$
                          maxItems: 100
                        commandsAfter:
                          description: The same, after the kubelet has been started.
                          type: array
                          items:
                            type: string
                            minLength: 1
                            maxLength: 16384
                            pattern: ^[^\x00]*$
                          maxItems: 100
                        proxy:
                          description: For pulling images, and for the commands.
                          type: object
                          properties:
                            url:
                              description: The proxy, for HTTP and HTTPS.
                              type: string
                              maxLength: 2000
                              pattern: ^https?://[!#-\[\]-~]+$
                            noProxy:
                              description: Hosts, domains and networks that are reached without it.
                              type: array
                              items:
                                type: string
                                pattern: ^[-*.:/_A-Za-z0-9]+$
                              maxItems: 100
                          required:
                            - url
                        registryMirrors:
                          description: Where images are pulled from.
                          type: array
                          items:
                            type: object
                            properties:
                              registry:
                                description: The registry that images name, such as docker.io.
                                type: string
                                maxLength: 260
                                pattern: ^[a-z0-9][-.a-z0-9]*(:[0-9]+)?$
                              url:
                                description: What is asked first.
                                type: string
                                maxLength: 2000
                                pattern: ^https?://[!#-\[\]-~]+$
                              caCertificate:
                                description: The mirror's CA, in PEM.
                                type: string
                                maxLength: 16384
                                x-kubernetes-validations:
                                  - rule: self.contains('-----BEGIN CERTIFICATE-----') && !self.contains('PRIVATE KEY')
                                    message: must be a certificate in PEM, and no key
                            required:
                              - registry
                              - url
                          maxItems: 50
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - registry
                        addressType:
                          description: Which of a new Machine's addresses is used. If omitted, the first that it has of InternalIP, ExternalIP, InternalDNS and ExternalDNS.
                          type: string
                          enum:
                            - InternalIP
                            - InternalDNS
                            - ExternalIP
                            - ExternalDNS
                        bootTimeout:
                          description: "How long a new Machine's agent may take to answer before the Machine is replaced. Default: 20m."
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                              message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                        resources:
                          description: The requests and limits of the etcd container.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        template:
                          description: Merged over each static pod, as on nodes.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                        - clusterName
                        - infrastructureRef
                      x-kubernetes-validations:
                        - rule: "!has(self.format) || self.format != 'bottlerocket' || !((has(self.files) && self.files.size() > 0) || (has(self.users) && self.users.size() > 0) || (has(self.commandsBefore) && self.commandsBefore.size() > 0) || (has(self.commandsAfter) && self.commandsAfter.size() > 0))"
                          message: the format bottlerocket cannot carry files, users, commandsBefore or commandsAfter
                  maxProperties: 1
                tls:
                  description: TLS for clients and for peers, each with its own CA.
                  type: object
                  properties:
                    client:
                      description: TLS between clients and etcd. After a change of scheme or CA, both the old and the new work until an EtcdTask finishClientTLS.
                      type: object
                      properties:
                        mode:
                          description: "Managed: Quorate issues and renews the certificates. Provided: they come from secretRef. Disabled: no TLS. Default: Managed."
                          type: string
                          enum:
                            - Managed
                            - Provided
                            - Disabled
                        caSecretRef:
                          description: "For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If omitted, Quorate makes one."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        secretRef:
                          description: "For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The certificate must cover *.NAME-peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        issuerRef:
                          description: "For Managed: an issuer of cert-manager's, which then signs and renews the certificates. Applications find theirs in the Secret NAME-issued-client."
                          type: object
                          properties:
                            name:
                              description: The issuer's name.
                              type: string
                              minLength: 1
                              maxLength: 253
                            kind:
                              description: "Such as Issuer or ClusterIssuer. Default: Issuer."
                              type: string
                              default: Issuer
                              minLength: 1
                              maxLength: 253
                            group:
                              description: "Its API group. Default: cert-manager.io."
                              type: string
                              default: cert-manager.io
                              minLength: 1
                              maxLength: 253
                          required:
                            - name
                        clientAuth:
                          description: "Whether a client must show a certificate from the client CA. Default: Required."
                          type: string
                          enum:
                            - Required
                            - None
                        extraSANs:
                          description: Further DNS names and IP addresses for Managed server certificates.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*\.)?[A-Za-z0-9:][-A-Za-z0-9.:]*$
                          maxItems: 100
                      x-kubernetes-validations:
                        - rule: has(self.secretRef) == (has(self.mode) && self.mode == 'Provided')
                          message: mode Provided needs secretRef, and no other mode takes it
                        - rule: "!has(self.caSecretRef) || !has(self.mode) || self.mode == 'Managed'"
                          message: caSecretRef is for mode Managed
                        - rule: "!has(self.issuerRef) || (!has(self.caSecretRef) && (!has(self.mode) || self.mode == 'Managed'))"
                          message: issuerRef is for mode Managed, in place of caSecretRef
                    peer:
                      description: TLS between members.
                      type: object
                      properties:
                        mode:
                          description: "Managed: Quorate issues and renews the certificates. Provided: they come from secretRef. Disabled: no TLS. Default: Managed."
                          type: string
                          enum:
                            - Managed
                            - Provided
                            - Disabled
                        caSecretRef:
                          description: "For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If omitted, Quorate makes one."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        secretRef:
                          description: "For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The certificate must cover *.NAME-peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        issuerRef:
                          description: "For Managed: an issuer of cert-manager's, which then signs and renews the certificates. Applications find theirs in the Secret NAME-issued-client."
                          type: object
                          properties:
                            name:
                              description: The issuer's name.
                              type: string
                              minLength: 1
                              maxLength: 253
                            kind:
                              description: "Such as Issuer or ClusterIssuer. Default: Issuer."
                              type: string
                              default: Issuer
                              minLength: 1
                              maxLength: 253
                            group:
                              description: "Its API group. Default: cert-manager.io."
                              type: string
                              default: cert-manager.io
                              minLength: 1
                              maxLength: 253
                          required:
                            - name
                      x-kubernetes-validations:
                        - rule: has(self.secretRef) == (has(self.mode) && self.mode == 'Provided')
                          message: mode Provided needs secretRef, and no other mode takes it
                        - rule: "!has(self.caSecretRef) || !has(self.mode) || self.mode == 'Managed'"
                          message: caSecretRef is for mode Managed
                        - rule: "!has(self.issuerRef) || (!has(self.caSecretRef) && (!has(self.mode) || self.mode == 'Managed'))"
                          message: issuerRef is for mode Managed, in place of caSecretRef
                    leafLifetime:
                      description: "How long a Managed certificate lasts. It is renewed, with no restart, after a third of that. Default: 365d."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                        - rule: "!self.matches('^([0-9]+ms|[12]?[0-9]s)$')"
                          message: must be at least 30s
                  x-kubernetes-validations:
                    - rule: "!has(self.client) || !has(self.client.issuerRef) || !has(self.peer) || !has(self.peer.issuerRef) || self.client.issuerRef.name != self.peer.issuerRef.name || self.client.issuerRef.kind != self.peer.issuerRef.kind"
                      message: "with one issuer for both, any client could pose as a peer: give tls.peer another, or none"
                clientService:
                  description: The Service NAME-client.
                  type: object
                  properties:
                    type:
                      description: "The Service's type. Default: ClusterIP."
                      type: string
                      enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                    annotations:
                      description: Annotations for the Service.
                      type: object
                      additionalProperties:
                        type: string
                    labels:
                      description: Labels for the Service, beside Quorate's own.
                      type: object
                      additionalProperties:
                        type: string
                    trafficDistribution:
                      description: The trafficDistribution of the Service and its aliases, such as PreferClose.
                      type: string
                    extraPorts:
                      description: Further ports of the Service and its aliases that lead to the client port, as 2379 does.
                      type: array
                      items:
                        type: integer
                        minimum: 1
                        maximum: 65535
                        not:
                          enum:
                            - 2379
                            - 2380
                      maxItems: 10
                      x-kubernetes-list-type: set
                    includePeerPort:
                      description: The Service also has port 2380, for tools that derive NetworkPolicies from its ports.
                      type: boolean
                    aliases:
                      description: The names of further Services that lead to the members. Managed certificates cover them. One that exists is taken over by an EtcdTask retireSource, and not before.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      maxItems: 10
                      x-kubernetes-list-type: set
                    externalHost:
                      description: The DNS name or IP address at which the Service is reached from outside. Members advertise it beside their own, and Managed certificates cover it. A change restarts the members, one at a time.
                      type: string
                      maxLength: 253
                      pattern: ^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:]*)$
                    externalPort:
                      description: "The port at externalHost. Default: 2379."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 65535
                auth:
                  description: etcd's users and roles.
                  type: object
                  properties:
                    enabled:
                      description: Turns etcd's auth on, after which each client needs an EtcdUser. Auth that was turned on by hand stays on.
                      type: boolean
                    rootPasswordSecretRef:
                      description: The password of root, as the entry `password`. If omitted, Quorate makes one, in the Secret NAME-root.
                      type: object
                      properties:
                        name:
                          description: A Secret in the cluster's namespace.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      required:
                        - name
                networkPolicy:
                  description: If given, a NetworkPolicy shields the members' Pods.
                  type: object
                  properties:
                    clients:
                      description: Who may reach the client port, as the `from` of a NetworkPolicy; if omitted, the Pods of this namespace.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 50
                etcd:
                  description: etcd's own settings. A change restarts the members, one at a time.
                  type: object
                  properties:
                    image:
                      description: Overrides the image's repository and tag. It must hold the etcd of `version`.
                      type: string
                    quota:
                      description: The size of the database at which etcd refuses writes. If omitted, 8Gi, or a third of the volume if that is less.
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      minimum: 1
                      x-kubernetes-validations:
                        - rule: type(self) == int || self.matches('^[0-9]{1,15}([.][0-9]+)?([KMGTP]i|[kMGTP])?$')
                          message: "must be a size such as 512Mi or 8Gi: write 4GiB as 4Gi, and 4GB as 4G"
                    autoCompaction:
                      description: "How much history etcd keeps: a duration, a number of revisions, or off. Unless it is off, history that the backup has also goes to clear NOSPACE. Default: 1h."
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(off|[1-9][0-9]{0,17}|([0-9]{1,6}(s|m|h|d|w))+)$
                      minimum: 1
                      maxProperties: 0
                      maxItems: 0
                      not:
                        enum:
                          - true
                    flags:
                      description: Further flags for etcd, without dashes. A value is text, a number or a boolean. Names are translated between etcd's versions.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      maxProperties: 100
                  x-kubernetes-validations:
                    - rule: "!dyn(self).?flags[?'name'].hasValue()"
                      message: "the flag name is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'data-dir'].hasValue()"
                      message: "the flag data-dir is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'wal-dir'].hasValue()"
                      message: "the flag wal-dir is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'initial-cluster'].hasValue()"
                      message: "the flag initial-cluster is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'initial-cluster-state'].hasValue()"
                      message: "the flag initial-cluster-state is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'initial-cluster-token'].hasValue()"
                      message: "the flag initial-cluster-token is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'force-new-cluster'].hasValue()"
                      message: "the flag force-new-cluster is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'strict-reconfig-check'].hasValue()"
                      message: "the flag strict-reconfig-check is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'discovery'].hasValue()"
                      message: "the flag discovery is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'discovery-srv'].hasValue()"
                      message: "the flag discovery-srv is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'discovery-token'].hasValue()"
                      message: "the flag discovery-token is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'discovery-endpoints'].hasValue()"
                      message: "the flag discovery-endpoints is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'proxy'].hasValue()"
                      message: "the flag proxy is owned by Quorate: Quorate manages membership and data"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'listen-client-urls'].hasValue()"
                      message: "the flag listen-client-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'listen-client-http-urls'].hasValue()"
                      message: "the flag listen-client-http-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'listen-peer-urls'].hasValue()"
                      message: "the flag listen-peer-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'listen-metrics-urls'].hasValue()"
                      message: "the flag listen-metrics-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'advertise-client-urls'].hasValue()"
                      message: "the flag advertise-client-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'initial-advertise-peer-urls'].hasValue()"
                      message: "the flag initial-advertise-peer-urls is owned by Quorate: Quorate sets the URLs"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'cert-file'].hasValue()"
                      message: "the flag cert-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'key-file'].hasValue()"
                      message: "the flag key-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'client-cert-file'].hasValue()"
                      message: "the flag client-cert-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'client-key-file'].hasValue()"
                      message: "the flag client-key-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'client-cert-auth'].hasValue()"
                      message: "the flag client-cert-auth is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'trusted-ca-file'].hasValue()"
                      message: "the flag trusted-ca-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'auto-tls'].hasValue()"
                      message: "the flag auto-tls is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-cert-file'].hasValue()"
                      message: "the flag peer-cert-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-key-file'].hasValue()"
                      message: "the flag peer-key-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-client-cert-file'].hasValue()"
                      message: "the flag peer-client-cert-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-client-key-file'].hasValue()"
                      message: "the flag peer-client-key-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-client-cert-auth'].hasValue()"
                      message: "the flag peer-client-cert-auth is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-trusted-ca-file'].hasValue()"
                      message: "the flag peer-trusted-ca-file is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-auto-tls'].hasValue()"
                      message: "the flag peer-auto-tls is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'peer-skip-client-san-verification'].hasValue()"
                      message: "the flag peer-skip-client-san-verification is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'experimental-peer-skip-client-san-verification'].hasValue()"
                      message: "the flag experimental-peer-skip-client-san-verification is owned by Quorate: use spec.tls"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'quota-backend-bytes'].hasValue()"
                      message: "the flag quota-backend-bytes is owned by Quorate: use spec.etcd.quota"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'auto-compaction-mode'].hasValue()"
                      message: "the flag auto-compaction-mode is owned by Quorate: use spec.etcd.autoCompaction"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'auto-compaction-retention'].hasValue()"
                      message: "the flag auto-compaction-retention is owned by Quorate: use spec.etcd.autoCompaction"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'auth-token'].hasValue()"
                      message: "the flag auth-token is owned by Quorate: Quorate manages the signing key"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'config-file'].hasValue()"
                      message: "the flag config-file is owned by Quorate: the agent could not supervise etcd"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'log-outputs'].hasValue()"
                      message: "the flag log-outputs is owned by Quorate: the agent could not supervise etcd"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'help'].hasValue()"
                      message: "the flag help is owned by Quorate: the agent could not supervise etcd"
                      fieldPath: .flags
                    - rule: "!dyn(self).?flags[?'version'].hasValue()"
                      message: "the flag version is owned by Quorate: the agent could not supervise etcd"
                      fieldPath: .flags
                backup:
                  description: Continuous backup. Adding or removing it gives each member a new Pod.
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
                    fullSchedule:
                      description: "When full snapshots are taken, as a cron line in UTC. Default: 0 * * * *."
                      type: string
                      minLength: 1
                      maxLength: 200
                    deltaPeriod:
                      description: "How long a change may wait for upload. Default: 5s."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                    retention:
                      description: "How far back a restore can go. Default: 7d."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                    keep:
                      description: Full snapshots that stay beyond retention. Only their own moments can be restored.
                      type: object
                      properties:
                        daily:
                          description: The first full snapshot of each of so many days, in UTC.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1000
                        weekly:
                          description: Likewise for weeks, which begin on Monday.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1000
                        monthly:
                          description: Likewise for months.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1000
                    verifySchedule:
                      description: "When a real etcd is started from the backup, as a cron line in UTC, or off. Default: @daily."
                      x-kubernetes-preserve-unknown-fields: true
                    takeOverFrom:
                      description: The EtcdCluster that the store belongs to, as NAMESPACE/NAME. This one takes its place there once it has stopped writing, and if it is new, starts from its data.
                      type: string
                      maxLength: 130
                      pattern: ^[-a-z0-9]+/[-a-z0-9]+$
                    abandonHistory:
                      description: The ID of the store's newest history, in quotes, as `quorate backups list` shows it. A new cluster then does not start from it, and retention removes it in time.
                      type: string
                      pattern: ^[0-9a-f]{1,16}$
                    mirror:
                      description: A second store, which is written to apart from the first. Without its own encryption, it has the backup's.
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
                        - rule: "!self.url.startsWith('pvc:')"
                          message: url must name a bucket, and not a claim
                  required:
                    - url
                  x-kubernetes-validations:
                    - rule: "!has(self.mirror) || self.mirror.url != self.url"
                      message: the mirror needs a URL of its own
                standby:
                  description: Another cluster's backup, which this one follows until it is promoted. While this one is the primary, the field has no effect.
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
                    - rule: "!self.url.startsWith('pvc:')"
                      message: url must name a bucket, and not a claim
                bootstrap:
                  description: Where a new cluster's data comes from, if neither a retained volume nor backup.url has it. If omitted, it starts empty.
                  type: object
                  properties:
                    empty:
                      description: Starts empty, even if backup.url holds a backup of etcd-druid's.
                      type: object
                    fromBackup:
                      description: Restores Quorate's backups, etcd-druid's, or one file of `etcdctl snapshot save`.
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
                      required:
                        - url
                      x-kubernetes-validations:
                        - rule: "!has(self.toRevision) || !has(self.toTime)"
                          message: give toRevision or toTime, not both
                    join:
                      description: Joins a running etcd, whose members stay until an EtcdTask retireSource. Until then, deleting this object or scaling it to 0 takes Quorate's members out again.
                      type: object
                      properties:
                        endpoints:
                          description: Client URLs of the source's members, such as http://etcd-0.etcd.prod.svc:2379.
                          type: array
                          items:
                            type: string
                            maxLength: 300
                            pattern: ^https?://[^/]+:[0-9]+/?$
                          minItems: 1
                          maxItems: 15
                        tlsSecretRef:
                          description: "For https: ca.crt, and tls.crt and tls.key if the source asks for them."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        authSecretRef:
                          description: "For a source with auth on: `password`, and `username` if not root."
                          type: object
                          properties:
                            name:
                              description: A Secret in the cluster's namespace.
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          required:
                            - name
                        movesCluster:
                          description: The source is an EtcdCluster whose CAs have been copied for this one, as `quorate migrate` does.
                          type: boolean
                      required:
                        - endpoints
                  maxProperties: 1
                recovery:
                  description: What happens to a broken member, and to a cluster that has lost quorum.
                  type: object
                  properties:
                    policy:
                      description: "Automatic: a broken member is replaced, and a quorum that can never return is recovered. Manual: each is reported, and an EtcdTask replaceMember or recoverQuorum repairs it. Default: Automatic."
                      type: string
                      enum:
                        - Automatic
                        - Manual
                    replaceAfter:
                      description: "How long a member may be without a node, or fail to serve while the others do, before it is replaced. Also how long a recovery waits for a member that may hold newer data. Default: 10m."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                    startTimeout:
                      description: "How long a new or changed member may take to start before it is removed, or the change taken back. Default: 5m."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                maintenance:
                  description: Routine work.
                  type: object
                  properties:
                    windows:
                      description: When defragmentation, moves to other nodes, agent upgrades and etcd's patches may begin; if empty, at any time.
                      type: array
                      items:
                        type: object
                        properties:
                          days:
                            description: The days on which the window opens; if omitted, every day.
                            type: array
                            items:
                              type: string
                              enum:
                                - Sun
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                          start:
                            description: When it opens, as HH:MM in UTC.
                            type: string
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          duration:
                            description: How long it stays open.
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                                message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                        required:
                          - start
                          - duration
                      maxItems: 50
                    hashCheckInterval:
                      description: "How often the members' data is compared. Default: 1h."
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                          message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                deletionPolicy:
                  description: "What happens to the volumes and CAs when this object is deleted. After Retain, applying it again brings the data back. Default: Retain."
                  type: string
                  enum:
                    - Retain
                    - Delete
              default: {}
              x-kubernetes-validations:
                - rule: (has(self.hosts) && has(self.hosts.nodes)) == (has(oldSelf.hosts) && has(oldSelf.hosts.nodes))
                  message: the kind of host cannot be changed
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.tls) || !((has(self.tls.client) && has(self.tls.client.secretRef)) || (has(self.tls.peer) && has(self.tls.peer.secretRef)))"
                  message: "no one certificate covers the addresses of nodes that come and go: on nodes, use caSecretRef and not Provided"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.tls) || !((has(self.tls.client) && has(self.tls.client.issuerRef)) || (has(self.tls.peer) && has(self.tls.peer.issuerRef)))"
                  message: "issuerRef is for members in Pods: on nodes, use caSecretRef"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.auth) || !has(self.auth.enabled) || !self.auth.enabled"
                  message: "auth cannot be enabled on nodes: it would lock out the API server"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.networkPolicy)"
                  message: a NetworkPolicy shields only Pods, and not members on nodes
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.standby)"
                  message: a standby runs in Pods, and not on nodes
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.bootstrap) || !has(self.bootstrap.join)"
                  message: bootstrap.join is for members in Pods, and not on nodes
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.backup) || !self.backup.url.startsWith('pvc:')"
                  message: "a static pod cannot mount a claim: on nodes, backup.url must name a bucket"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.bootstrap) || !has(self.bootstrap.fromBackup) || !self.bootstrap.fromBackup.url.startsWith('pvc:')"
                  message: "a static pod cannot mount a claim: on nodes, bootstrap.fromBackup.url must name a bucket"
                - rule: (has(self.hosts) && has(self.hosts.machines)) == (has(oldSelf.hosts) && has(oldSelf.hosts.machines))
                  message: the kind of host cannot be changed
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.tls) || !((has(self.tls.client) && has(self.tls.client.secretRef)) || (has(self.tls.peer) && has(self.tls.peer.secretRef)))"
                  message: "no one certificate covers the addresses of machines that come and go: on machines, use caSecretRef and not Provided"
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.tls) || !((has(self.tls.client) && has(self.tls.client.issuerRef)) || (has(self.tls.peer) && has(self.tls.peer.issuerRef)))"
                  message: "issuerRef is for members in Pods: on machines, use caSecretRef"
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.auth) || !has(self.auth.enabled) || !self.auth.enabled"
                  message: "auth cannot be enabled on machines: it would lock out the API server"
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.networkPolicy)"
                  message: a NetworkPolicy shields only Pods, and not members on machines
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.standby)"
                  message: a standby runs in Pods, and not on machines
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.bootstrap) || !has(self.bootstrap.join)"
                  message: bootstrap.join is for members in Pods, and not on machines
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.backup) || !self.backup.url.startsWith('pvc:')"
                  message: "a static pod cannot mount a claim: on machines, backup.url must name a bucket"
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.bootstrap) || !has(self.bootstrap.fromBackup) || !self.bootstrap.fromBackup.url.startsWith('pvc:')"
                  message: "a static pod cannot mount a claim: on machines, bootstrap.fromBackup.url must name a bucket"
                - rule: "!has(self.standby) || !has(self.backup) || (self.standby.url != self.backup.url && (!has(self.backup.mirror) || self.standby.url != self.backup.mirror.url))"
                  message: "standby.url is the source's backup: give this cluster's own backup another URL"
                - rule: "!has(self.hosts) || !has(self.hosts.pods) || !has(self.hosts.pods.domain) || !has(self.tls) || !((has(self.tls.client) && (has(self.tls.client.secretRef) || has(self.tls.client.issuerRef))) || (has(self.tls.peer) && (has(self.tls.peer.secretRef) || has(self.tls.peer.issuerRef))))"
                  message: "hosts.pods.domain needs certificates that Quorate signs: use caSecretRef, and not Provided or issuerRef"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.replicas) || self.replicas > 0"
                  message: "replicas cannot be 0 on nodes: with the API server gone, nothing could undo it"
                - rule: "!has(self.hosts) || !has(self.hosts.nodes) || !has(self.deletionPolicy) || self.deletionPolicy == 'Retain'"
                  message: deletionPolicy must be Retain on nodes, where deleting this object leaves etcd running
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.replicas) || self.replicas > 0"
                  message: "replicas cannot be 0 on machines: the data would go with them"
                - rule: "!has(self.hosts) || !has(self.hosts.machines) || !has(self.tls) || !has(self.tls.client) || !has(self.tls.client.mode) || self.tls.client.mode != 'Disabled'"
                  message: "tls.client cannot be Disabled on machines: kubeadm reaches an external etcd with certificates"
            status:
              description: What Quorate has seen and decided.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: Ready, QuorumReached, Writable, AllMembersAlive, FaultTolerant, DataVolumesReady, CertificatesValid, Progressing and Degraded; with a backup, also FullSnapshotBackupReady and DeltaSnapshotBackupReady; with a mirror, also MirrorBackupReady; as a standby, also StandbyReady; with a KubeadmControlPlane, also ControlPlaneUpToDate. While it is not Ready, also Reconciling or Stalled.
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
                memberRefs:
                  description: The cluster's EtcdMembers.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: The name of an EtcdMember.
                        type: string
                voters:
                  description: The number of voting members, as etcd last told it; 0 while hibernated.
                  type: integer
                  format: int32
                leader:
                  description: The member that leads.
                  type: string
                endpoints:
                  description: The voters' client URLs.
                  type: array
                  items:
                    type: string
                serviceURL:
                  description: The client Service's URL.
                  type: string
                selector:
                  description: Selects the members' Pods.
                  type: string
                backup:
                  description: What the backup holds.
                  type: object
                  properties:
                    url:
                      description: The store that this tells of.
                      type: string
                    epoch:
                      description: The epoch that this tells of.
                      type: integer
                      format: int64
                    lastFull:
                      description: The last full snapshot.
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
                    lastDelta:
                      description: The end of the last delta.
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
                    restorable:
                      description: What a restore can reach.
                      type: object
                      properties:
                        from:
                          description: The oldest moment.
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
                        to:
                          description: The last change that is stored.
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
                    earlierEpochs:
                      description: What it can reach of up to ten earlier epochs, oldest first.
                      type: array
                      items:
                        type: object
                        properties:
                          epoch:
                            description: The epoch.
                            type: integer
                            format: int64
                          from:
                            description: Its oldest moment that can be restored.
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
                          to:
                            description: Its last change that is stored.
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
                    warning:
                      description: What is worth knowing, such as a gap in the window.
                      type: string
                    updatedAt:
                      description: "When the fields above were last written: at most every five minutes."
                      type: string
                      format: date-time
                    lastVerified:
                      description: The last time that a real etcd started from the backup.
                      type: object
                      properties:
                        revision:
                          description: The revision that was restored.
                          type: integer
                          format: int64
                        time:
                          description: When the verification ended.
                          type: string
                          format: date-time
                        took:
                          description: From its start until etcd served.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')
                              message: must be a duration above zero, such as 30s, 10m, 1h30m or 7d
                    verificationFailure:
                      description: Why the last verification failed, if it did.
                      type: string
                    mirror:
                      description: What the second store holds.
                      type: object
                      properties:
                        url:
                          description: The store that this tells of.
                          type: string
                        restorable:
                          description: What a restore can reach there.
                          type: object
                          properties:
                            from:
                              description: The oldest moment.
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
                            to:
                              description: The last change that is stored.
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
                        lagRevisions:
                          description: How many of the cluster's revisions it lacked.
                          type: integer
                          format: int64
                standby:
                  description: "Present while the cluster is a standby: how far it has followed."
                  type: object
                  properties:
                    source:
                      description: The EtcdCluster that is followed, as NAMESPACE/NAME at its own site.
                      type: string
                    revision:
                      description: The source's last revision that the standby has.
                      type: integer
                      format: int64
                    time:
                      description: The standby has every write up to then, by the source's clock.
                      type: string
                      format: date-time
                    lagRevisions:
                      description: How many later revisions the source has told of.
                      type: integer
                      format: int64
                    lagSeconds:
                      description: How long ago that time was.
                      type: integer
                      format: int64
                    updatedAt:
                      description: "When these were last written: at most twice a minute."
                      type: string
                      format: date-time
                  required:
                    - lagRevisions
                    - lagSeconds
                warnings:
                  description: What is worth knowing and stops nothing.
                  type: array
                  items:
                    type: string
                lastOperation:
                  description: What Quorate is doing, or did last.
                  type: object
                  properties:
                    type:
                      description: The kind of work.
                      type: string
                      enum:
                        - Create
                        - Reconcile
                        - Scale
                        - Update
                        - Repair
                        - Maintain
                        - Hibernate
                        - Delete
                        - Restore
                        - Recover
                    state:
                      description: How it stands.
                      type: string
                      enum:
                        - Processing
                        - Succeeded
                        - Error
                    description:
                      description: The step or the wait.
                      type: string
                    runID:
                      description: Marks the operator's log lines for this work.
                      type: string
                    lastUpdateTime:
                      description: When any of this last changed.
                      type: string
                      format: date-time
                lastErrors:
                  description: Up to ten errors since the cluster was last in order.
                  type: array
                  items:
                    type: object
                    properties:
                      code:
                        description: A stable name for the kind of error.
                        type: string
                      description:
                        description: What was tried, and the cause.
                        type: string
                      observedAt:
                        description: When it was first seen.
                        type: string
                        format: date-time
                epoch:
                  description: Counts the cluster's histories; a bootstrap, a restore and a recovery each begin one.
                  type: integer
                  format: int64
                bootstrapped:
                  description: The first members have been chosen, and never will be again.
                  type: boolean
                clusterID:
                  description: etcd's ID for the cluster.
                  type: string
                appliedGeneration:
                  description: The last generation that was fully applied.
                  type: integer
                  format: int64
                version:
                  description: The release of etcd that the cluster runs; during a change, the one it leaves.
                  type: string
                  maxLength: 16
                agentImage:
                  description: The image of the members' agent, which follows the operator's.
                  type: string
                clientsUseTLS:
                  description: The scheme that stays served until a task finishClientTLS.
                  type: boolean
                restoration:
                  description: The last restore, recovery, promotion or bootstrap from a backup.
                  type: object
                  properties:
                    kind:
                      description: Why it was begun.
                      type: string
                      enum:
                        - Bootstrap
                        - Restore
                        - Recovery
                        - Promotion
                    state:
                      description: How it stands. Before Switching, it can fail and leave what was there.
                      type: string
                      enum:
                        - Saving
                        - Preparing
                        - StoppingWrites
                        - Fencing
                        - Switching
                        - Succeeded
                        - Failed
                    request:
                      description: Marks its work on the members. For a task, that task's UID.
                      type: string
                    task:
                      description: The EtcdTask that asked for it, if one did.
                      type: string
                    generation:
                      description: The generation when it began.
                      type: integer
                      format: int64
                    since:
                      description: When it entered this state.
                      type: string
                      format: date-time
                    member:
                      description: The new epoch's first member.
                      type: string
                    volumeID:
                      description: The volume on which that member's data was prepared.
                      type: string
                    revision:
                      description: The revision of the source that was reached.
                      type: integer
                      format: int64
                    savedRevision:
                      description: The revision of the snapshot that was taken first.
                      type: integer
                      format: int64
                    lastWrite:
                      description: The last write of the epoch that a restore ends, once that is stored.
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
                    followsBootstrap:
                      description: It reads bootstrap.fromBackup, and not backup.url.
                      type: boolean
                    forced:
                      description: A promotion that does not ask the source.
                      type: boolean
                    code:
                      description: Why it failed, as one stable word.
                      type: string
                    message:
                      description: What was taken and what may have been lost, or why it failed.
                      type: string
                migration:
                  description: Present while the members share etcd's membership with a source.
                  type: object
                  properties:
                    state:
                      description: "Joined: it can be reversed. Retiring: the source's members are being removed. Left: it has been reversed."
                      type: string
                      enum:
                        - Joined
                        - Retiring
                        - Left
                    since:
                      description: When that began.
                      type: string
                      format: date-time
                internal:
                  description: Quorate's own notes. Any release may change them, so no program should read them.
                  type: object
                  properties:
                    nextOrdinal:
                      description: The number in the next member's name. Names are not used twice.
                      type: integer
                      format: int32
                    image:
                      description: The image that spec.etcd.image gave for that release.
                      type: string
                    downgradeTo:
                      description: The minor version for which Quorate enables a downgrade in etcd.
                      type: string
                      maxLength: 16
                    patchTo:
                      description: The newest patch of the minor version in spec.version, while it is rolled out.
                      type: string
                      maxLength: 16
                    lastKnownGood:
                      description: The last spec that ran healthy on every member.
                      type: object
                      properties:
                        generation:
                          description: The generation that had this spec.
                          type: integer
                          format: int64
                        spec:
                          description: The spec, with its defaults.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        agentImage:
                          description: The agent that ran it.
                          type: string
                    rejectedChange:
                      description: A change of the spec that broke a member, and was taken back.
                      type: object
                      properties:
                        change:
                          description: Identifies what was tried.
                          type: string
                        member:
                          description: The member that it broke.
                          type: string
                        complaint:
                          description: What etcd or Kubernetes said.
                          type: string
                        retryAt:
                          description: When it is tried again, if the cause may pass.
                          type: string
                          format: date-time
                    rejectedAgent:
                      description: An agent image that broke a member, and was taken back.
                      type: object
                      properties:
                        change:
                          description: Identifies what was tried.
                          type: string
                        member:
                          description: The member that it broke.
                          type: string
                        complaint:
                          description: What etcd or Kubernetes said.
                          type: string
                        retryAt:
                          description: When it is tried again, if the cause may pass.
                          type: string
                          format: date-time
                    rejectedPatch:
                      description: A patch of etcd that broke a member, and was taken back.
                      type: object
                      properties:
                        change:
                          description: Identifies what was tried.
                          type: string
                        member:
                          description: The member that it broke.
                          type: string
                        complaint:
                          description: What etcd or Kubernetes said.
                          type: string
                        retryAt:
                          description: When it is tried again, if the cause may pass.
                          type: string
                          format: date-time
                    clientAuthority:
                      description: The ID of the CA that clients are known to trust.
                      type: string
                    peerAuthority:
                      description: The ID of the peers' CA.
                      type: string
                    disrupting:
                      description: Quorate is disrupting members, so the budget allows no eviction.
                      type: boolean
                    failedJoin:
                      description: The last new member that did not become a voter.
                      type: object
                      properties:
                        count:
                          description: How many new members have failed in a row.
                          type: integer
                          format: int32
                        generation:
                          description: The generation at the time; a newer one is tried at once.
                          type: integer
                          format: int64
                        member:
                          description: The last of them.
                          type: string
                        cause:
                          description: Why it failed.
                          type: string
                        at:
                          description: When it was given up.
                          type: string
                          format: date-time
                    reclaim:
                      description: The last attempt to clear the current NOSPACE alarm.
                      type: object
                      properties:
                        revision:
                          description: etcd's revision when the attempt began.
                          type: integer
                          format: int64
                        compactsTo:
                          description: The revision up to which history is compacted.
                          type: integer
                          format: int64
                        at:
                          description: When the attempt began.
                          type: string
                          format: date-time
                    previousClusterID:
                      description: etcd's ID for the last earlier epoch that served.
                      type: string
                    firstRevision:
                      description: The revision at which this epoch began, or a much later one.
                      type: integer
                      format: int64
                    savedBefore:
                      description: The release of etcd for whose rollout a snapshot has been taken.
                      type: string
                      maxLength: 16
                    savedGeneration:
                      description: The generation of the spec at that snapshot.
                      type: integer
                      format: int64
                    savingSince:
                      description: When a hibernation began to wait for its snapshot.
                      type: string
                      format: date-time
                    verificationSlot:
                      description: The time up to which verifications have been scheduled.
                      type: string
                      format: date-time
                    heldEndpoints:
                      description: "On machines: each list of endpoints with which a running API server may have been started."
                      type: array
                      items:
                        type: string
                    dismantled:
                      description: "On machines: the Cluster was deleted, and the members with it."
                      type: boolean
                    accounts:
                      description: Identifies the users and permissions that etcd was last given.
                      type: string
                    authEnabled:
                      description: Quorate has turned etcd's auth on, and so may turn it off.
                      type: boolean
                    rebalance:
                      description: The attempts to move a member to a node or zone of its own.
                      type: object
                      properties:
                        attempts:
                          description: How many there have been with no gain.
                          type: integer
                          format: int32
                        crowding:
                          description: "At the last attempt: 1000 for each pair of members on one node, and 1 for each in one zone."
                          type: integer
                          format: int64
                        at:
                          description: When the last began.
                          type: string
                          format: date-time
                    lastCorruptMember:
                      description: The last member that was removed for its data.
                      type: string
                    checksPeerNames:
                      description: Clients and peers share a CA, so peers must have their own common name.
                      type: boolean
                    diskSize:
                      description: "On nodes and machines: the room on the smallest disk, when it was first seen."
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      minimum: 1
                      x-kubernetes-validations:
                        - rule: type(self) == int || self.matches('^[0-9]{1,15}([.][0-9]+)?([KMGTP]i|[kMGTP])?$')
                          message: "must be a size such as 512Mi or 8Gi: write 4GiB as 4Gi, and 4GB as 4G"
                    userAuthorities:
                      description: The IDs of the client CAs that may have signed for a user.
                      type: array
                      items:
                        type: string
                    standbySince:
                      description: When the cluster last began to follow spec.standby.
                      type: string
                      format: date-time
                    handover:
                      description: The cluster has given up its place as the primary, or lost it.
                      type: object
                      properties:
                        state:
                          description: How it stands.
                          type: string
                          enum:
                            - StoringLastWrite
                            - Fenced
                        record:
                          description: What the store says, or is to say.
                          type: object
                          properties:
                            kind:
                              description: Who recorded it, and why.
                              type: string
                              enum:
                                - Request
                                - Final
                                - Forced
                            successor:
                              description: The EtcdCluster that takes over, as NAMESPACE/NAME.
                              type: string
                            successorUID:
                              description: Its UID.
                              type: string
                            request:
                              description: Tells one attempt from the next.
                              type: string
                            sequence:
                              description: The number of the history that ends.
                              type: integer
                              format: int64
                            epoch:
                              description: Its epoch.
                              type: integer
                              format: int64
                            history:
                              description: etcd's ID for its cluster.
                              type: string
                            revision:
                              description: The last revision that the successor has.
                              type: integer
                              format: int64
                        throughMirror:
                          description: The standby follows the mirror.
                          type: boolean
                        isMove:
                          description: The members have left etcd's membership to those of another EtcdCluster.
                          type: boolean
                        lastWrite:
                          description: This cluster's last revision.
                          type: integer
                          format: int64
                        since:
                          description: When it entered this state.
                          type: string
                          format: date-time
                    promotion:
                      description: The last time that it took over from another.
                      type: object
                      properties:
                        epoch:
                          description: The epoch that it began.
                          type: integer
                          format: int64
                        record:
                          description: What the source's store says of it.
                          type: object
                          properties:
                            kind:
                              description: Who recorded it, and why.
                              type: string
                              enum:
                                - Request
                                - Final
                                - Forced
                            successor:
                              description: The EtcdCluster that takes over, as NAMESPACE/NAME.
                              type: string
                            successorUID:
                              description: Its UID.
                              type: string
                            request:
                              description: Tells one attempt from the next.
                              type: string
                            sequence:
                              description: The number of the history that ends.
                              type: integer
                              format: int64
                            epoch:
                              description: Its epoch.
                              type: integer
                              format: int64
                            history:
                              description: etcd's ID for its cluster.
                              type: string
                            revision:
                              description: The last revision that the successor has.
                              type: integer
                              format: int64
                        unannouncedSince:
                          description: "While that store has not been told: the last attempt."
                          type: string
                          format: date-time
                    movingTo:
                      description: The EtcdCluster whose members are taking the place of this one's.
                      type: string
                    lastMovedTo:
                      description: The last such cluster, which may have written to the backup.
                      type: string
                    reached:
                      description: The URLs of peers and new members that an agent has been able to connect to.
                      type: array
                      items:
                        type: string
                    slowMember:
                      description: The member that is much slower than the others.
                      type: object
                      properties:
                        name:
                          description: The name of the EtcdMember.
                          type: string
                        cause:
                          description: What was measured when it was first found slow.
                          type: string
                        since:
                          description: When that was.
                          type: string
                          format: date-time
                        recoveredAt:
                          description: Since when it has kept up again.
                          type: string
                          format: date-time
                    slowMemberReplacedAt:
                      description: When a member was last replaced for being slow.
                      type: string
                      format: date-time
                    shard:
                      description: The shard of the operator that serves the cluster.
                      type: string
                    shardChangedAt:
                      description: When that operator found the cluster, while it waits to begin.
                      type: string
                      format: date-time
                    lastVoters:
                      description: The voters when there last was quorum; peer URLs for those with no EtcdMember.
                      type: array
                      items:
                        type: string
              required:
                - voters
              x-kubernetes-preserve-unknown-fields: true
              default:
                observedGeneration: -1
                voters: 0
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 52
              message: "metadata.name is too long: at most 52 characters, since Services and Pods are named after it"
            - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              message: metadata.name must begin with a letter and have no dots, since Services are named after it
            - rule: "!has(self.spec.tls) || !has(self.spec.tls.client) || !has(self.spec.tls.client.caSecretRef) || !(self.spec.tls.client.caSecretRef.name in ['-client-ca', '-peer-ca', '-control-ca'].map(end, self.metadata.name + end))"
              message: "Quorate keeps its own Secrets under NAME-client-ca, NAME-peer-ca and NAME-control-ca: give yours another name"
              fieldPath: .spec.tls.client.caSecretRef
            - rule: "!has(self.spec.tls) || !has(self.spec.tls.client) || !has(self.spec.tls.client.secretRef) || !(self.spec.tls.client.secretRef.name in ['-client-ca', '-peer-ca', '-control-ca'].map(end, self.metadata.name + end))"
              message: "Quorate keeps its own Secrets under NAME-client-ca, NAME-peer-ca and NAME-control-ca: give yours another name"
              fieldPath: .spec.tls.client.secretRef
            - rule: "!has(self.spec.tls) || !has(self.spec.tls.peer) || !has(self.spec.tls.peer.caSecretRef) || !(self.spec.tls.peer.caSecretRef.name in ['-client-ca', '-peer-ca', '-control-ca'].map(end, self.metadata.name + end))"
              message: "Quorate keeps its own Secrets under NAME-client-ca, NAME-peer-ca and NAME-control-ca: give yours another name"
              fieldPath: .spec.tls.peer.caSecretRef
            - rule: "!has(self.spec.tls) || !has(self.spec.tls.peer) || !has(self.spec.tls.peer.secretRef) || !(self.spec.tls.peer.secretRef.name in ['-client-ca', '-peer-ca', '-control-ca'].map(end, self.metadata.name + end))"
              message: "Quorate keeps its own Secrets under NAME-client-ca, NAME-peer-ca and NAME-control-ca: give yours another name"
              fieldPath: .spec.tls.peer.secretRef
            - rule: "!has(self.spec.version) || !has(oldSelf.status) || !has(oldSelf.status.version) || !has(oldSelf.status.bootstrapped) || !self.spec.version.matches('^v?3[.][4-7]([.][0-9]+)?$') || (has(oldSelf.spec.version) && oldSelf.spec.version == self.spec.version) || int(self.spec.version.split('.')[1]) >= int(oldSelf.status.version.split('.')[1]) - 1"
              message: "etcd goes down one minor version at a time: go to the one below status.version first, and wait for Ready"
              fieldPath: .spec.version
            - rule: "!has(self.spec.version) || !self.spec.version.matches('^v?3[.][4-7]$') || !has(self.spec.etcd) || !has(self.spec.etcd.image) || self.spec.etcd.image == ''"
              message: "etcd.image holds one release, so it cannot follow the newest patch: give version in full, such as 3.6.18"
              fieldPath: .spec.version
