#include "hosts/pod_creation.h"

#include <charconv>

#include "hosts/objects.h"
#include "hosts/pod_pieces.h"

namespace quorate::hosts {
namespace {

// Of a range such as "1000680000/10000", or 0 if there is none.
int64_t first_id_of(const std::string& range) {
  int64_t id = 0;
  std::from_chars(range.data(), range.data() + range.size(), id);
  return id;
}

}  // namespace

// The default IDs are tried first, since a namespace that admits them may have volumes whose files they own.
Status create_pod(const kube::Client& client, json::value pod, const std::string& cluster) {
  Status created = create_own(client, kube::kPods, pod, cluster);
  if (!created.failed_with(Code::Forbidden)) return created;
  const auto home = client.get(kube::kNamespaces, {"", kube::namespace_of(pod)});
  const int64_t user = home ? first_id_of(kube::annotation_of(*home, "openshift.io/sa.scc.uid-range")) : 0;
  if (user == 0) return created;
  const int64_t group = first_id_of(kube::annotation_of(*home, "openshift.io/sa.scc.supplemental-groups"));
  for (const auto& [setting, id] : {std::pair("runAsUser", user), {"fsGroup", group != 0 ? group : user}}) {
    if (json::integer(pod, std::string("/spec/securityContext/") + setting) == kUser)
      pod.at("spec").at("securityContext").at(setting) = id;
  }
  return create_own(client, kube::kPods, pod, cluster);
}

}  // namespace quorate::hosts
