apiVersion: v2
name: quorate
description: An etcd operator for Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
# The webhook's matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
