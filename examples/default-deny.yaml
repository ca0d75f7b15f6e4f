# What Quorate needs where NetworkPolicies deny all traffic by default. Each cluster needs `networkPolicy: {}` as well.
# Change the port 443 to your store's, and narrow those rules to its addresses if you can.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: quorate-egress}     # in each namespace that has clusters
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/managed-by: quorate}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/managed-by: quorate}}}]
      ports: [{port: 2379}, {port: 2380}, {port: 2383}]
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    - ports: [{port: 443}]           # the store
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: quorate, namespace: quorate-system}
spec:
  podSelector: {}                    # every Pod of the chart
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 9443}, {port: 8081}]
  egress:
    - to: [{namespaceSelector: {}, podSelector: {matchLabels: {app.kubernetes.io/managed-by: quorate}}}]
      ports: [{port: 2382}]
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    - ports: [{port: 443}, {port: 6443}]   # the store and the API server
