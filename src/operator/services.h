#pragma once

#include "operator/view.h"

// A cluster's Services, and its NetworkPolicy.
namespace quorate::operate {

// Over all clusters, of those that take a cluster IP.
inline constexpr int kMostServicesCreatedAtOnce = 8;

void observe_services(View& view, hosts::Lookups& lookups);
Status sync_services(const kube::Client& client, const View& view);
Status sync_budget(const kube::Client& client, const View& view, int min_available);
Status take_over_service(const kube::Client& client, const View& view, const std::string& name);

}  // namespace quorate::operate
