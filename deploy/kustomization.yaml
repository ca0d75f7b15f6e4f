# A base for kustomize. In your overlay, set the image:
#   images: [{name: localhost/quorate, newName: REGISTRY/quorate, newTag: TAG}]
resources:
  - chart/crds/etcdclusters.yaml
  - chart/crds/etcdmembers.yaml
  - chart/crds/etcdtasks.yaml
  - chart/crds/etcdusers.yaml
  - kustomize/operator.yaml
configurations: [kustomize/images.yaml]
# Members copy their agent from the operator's image, and kustomize replaces no image inside an argument.
patches:
  - target: {kind: Deployment, name: quorate}
    patch: |
      - {op: add, path: /spec/template/metadata/annotations, value: {agent-image: "localhost/quorate:dev"}}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: AGENT_IMAGE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['agent-image']"}}}
      - {op: test, path: /spec/template/spec/containers/0/args/0, value: "--agent-image=localhost/quorate:dev"}
      - {op: replace, path: /spec/template/spec/containers/0/args/0, value: "--agent-image=$(AGENT_IMAGE)"}
