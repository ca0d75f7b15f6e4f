#pragma once

#include "operator/view.h"

namespace quorate::operate {

inline Duration max_age_for(Freshness freshness) { return freshness == Freshness::Live ? 0s : 4s; }

// Reads what has no watch. An object that cannot be read is never taken for one that is gone: it becomes the view's
// obstacle, and reads as null.
class Reader {
 public:
  Reader(View& view, hosts::Lookups& lookups, Freshness freshness)
      : view_(view), lookups_(lookups), max_age_(max_age_for(freshness)) {}

  [[nodiscard]] kube::Ref here(const std::string& name) const { return {view_.seen.metadata.namespace_name, name}; }

  json::value get(const kube::Resource& resource, const kube::Ref& ref) {
    if (ref.name.empty()) return nullptr;
    return kept(lookups_.get(resource, ref, view_.now, max_age_));
  }
  json::value labels_of(const kube::Resource& resource, const kube::Ref& ref) {
    return kept(lookups_.labels_of(resource, ref, view_.now, 60s));
  }
  // In the cluster's namespace, if the kind has any.
  json::value list(const kube::Resource& resource, const std::string& labels, Duration least_max_age = {}) {
    const kube::ListOptions options{.ns = resource.namespaced ? view_.seen.metadata.namespace_name : "",
                                    .labels = labels};
    return kept(lookups_.list(resource, options, view_.now, std::max(max_age_, least_max_age)));
  }

 private:
  json::value kept(Result<json::value> answer) {
    if (answer) return *std::move(answer);
    view_.seen.obstacle = answer.error().message();
    return nullptr;
  }

  View& view_;
  hosts::Lookups& lookups_;
  Duration max_age_;
};

}  // namespace quorate::operate
