#include "hosts/template_check.h"

#include "hosts/objects.h"
#include "hosts/pod_pieces.h"

namespace quorate::hosts {

Result<std::string> find_unknown_fields(const kube::Client& client, const api::Metadata& cluster,
                                        const api::ClusterSpec& spec) {
  const auto parts_of = [](const auto& host) { return std::pair(host.resources, host.pod_template); };
  const auto [resources, wishes] = spec.hosts.nodes      ? parts_of(*spec.hosts.nodes)
                                   : spec.hosts.machines ? parts_of(*spec.hosts.machines)
                                                         : parts_of(spec.hosts.pods);
  if (resources.text.empty() && wishes.text.empty()) return std::string();

  // With no image it is invalid, so the server stops after reading it.
  json::value pod = json::object{
      {"spec", json::object{{"containers", list(json::object{{"name", "etcd"}, {"resources", parsed(resources)}})}}}};
  merge_template(pod, parsed(wishes));
  merge(pod, json::object{{"metadata", json::object{{"name", cluster.name}, {"namespace", cluster.namespace_name}}}});
  const auto answer = client.dry_run().create(kube::kPods, std::move(pod));
  if (answer.failed_with(Code::BadRequest)) {
    const std::string& cause = answer.error().cause;
    constexpr std::string_view kLead = "cannot be handled as a Pod: ";
    const size_t lead = cause.find(kLead);
    return lead == std::string::npos ? cause : cause.substr(lead + kLead.size());
  }
  // Any other refusal comes after the reading, or says nothing of it.
  for (Code code : {Code::ApiUnreachable, Code::Timeout, Code::TooManyRequests, Code::Cancelled}) {
    if (answer.failed_with(code)) return answer.error();
  }
  return std::string();
}

}  // namespace quorate::hosts
