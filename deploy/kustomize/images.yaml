images:
  - {kind: Deployment, path: spec/template/metadata/annotations/agent-image}
