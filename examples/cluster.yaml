# Three members, with TLS for clients and peers from CAs that Quorate manages.
# Applications connect to https://demo-client:2379 with the Secret demo-client-tls.
apiVersion: quorate.dev/v1
kind: EtcdCluster
metadata:
  name: demo
spec:
  replicas: 3
