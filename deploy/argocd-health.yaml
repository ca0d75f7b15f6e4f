# Tells Argo CD how an EtcdCluster stands:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.quorate.dev_EtcdCluster: |
    local status = obj.status
    if status == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "the operator has not seen the latest spec"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions) do conditions[condition.type] = condition end
    local ready, degraded, progressing = conditions.Ready, conditions.Degraded, conditions.Progressing
    if degraded.status == "True" then return {status = "Degraded", message = degraded.message} end
    if progressing.reason == "Paused" then return {status = "Suspended", message = progressing.message} end
    if ready.reason == "Hibernated" or ready.reason == "HandedOver" or ready.reason == "Moved" then return {status = "Suspended", message = ready.message} end
    if ready.status == "True" then return {status = "Healthy", message = ready.message} end
    return {status = "Progressing", message = ready.message}
