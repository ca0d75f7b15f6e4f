# docs/production.md explains each choice. Make the two Secrets first.
apiVersion: quorate.dev/v1
kind: EtcdCluster
metadata: {name: demo}
spec:
  replicas: 3
  version: "3.6"
  hosts:
    pods:
      storage: {size: 24Gi}
      resources:
        requests: {cpu: 500m, memory: 2Gi}
  auth: {enabled: true}
  networkPolicy: {}
  backup:
    url: s3://backups/demo
    secretRef: {name: store}
    encryption: {secretRef: {name: backup-keys}}
  maintenance:
    windows: [{days: [Tue, Wed, Thu], start: "02:00", duration: 3h}]
