#pragma once

#include "operator/view.h"

// etcd-druid's sidecars in the Pods of a source.
namespace quorate::operate {

void observe_sidecars(View& view, hosts::Lookups& lookups);
// Leaves the Pod's etcd running.
Status stop_sidecar(const kube::Client& client, const View& view, const std::string& pod);

}  // namespace quorate::operate
