#include "plan/core/member.h"

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::plan {

using api::EtcdState;

bool is_at(std::string_view peer_url, const api::MemberSpec& member) {
  const std::string_view place = peer_url.substr(std::min(peer_url.size(), peer_url.find("://") + 3));
  if (!member.former_address.empty() && place == api::host_and_port(member.former_address, member.peer_port))
    return true;
  return place.find(member.address) <= 1 && place == api::host_and_port(member.address, member.peer_port);
}

bool has_lost_its_data(const Member& member) {
  const auto& report = member.report;
  if (report && report->data == api::DataState::Foreign) return true;
  if (member.spec.volume_id.empty()) return policy_for(member.spec).is_lost_before_start(member);
  if (awaits_first_start(member)) return report->prepared_directory != member.spec.data_directory;
  if (report) return report->data == api::DataState::Lost || report->volume_id != member.spec.volume_id;
  const VolumeState volume = member.host.volume.state;
  return volume == VolumeState::Absent || (volume == VolumeState::Doomed && member.host.state != HostState::Running);
}

bool was_told_of_removal(const Member& member) {
  return member.report && !awaits_first_start(member) &&
         member.report->last_error.find("permanently removed") != std::string::npos;
}

bool is_serving(const Member& member) {
  return is_in(member, EtcdState::Serving) && member.host.state != HostState::Stopping &&
         member.host.state != HostState::Ended;
}

bool turns_clients_away(const Member& member, Time now) {
  return member.report && !member.report->client_port_problem.empty() && now - member.report->state_since >= 5s;
}

bool takes_clients(const Member& member) {
  return member.host.ready && (!member.report || member.report->client_port_problem.empty());
}

bool is_alive(const Member& member) {
  return member.host.state == HostState::Running &&
         (is_in(member, EtcdState::Serving) || is_in(member, EtcdState::Learning) ||
          is_in(member, EtcdState::WaitingForQuorum));
}

const api::EtcdConfig* config_in_effect(const Member& member) {
  if (!member.report) return nullptr;
  const auto& config = member.report->running ? member.report->running : member.report->assigned;
  return config ? &*config : nullptr;
}

const std::optional<api::Leaf>& leaf_of(const api::Report& report, api::Side side) {
  return side == api::Side::Client ? report.client_leaf : report.peer_leaf;
}

Time down_since(const Member& member, Time now) {
  // The host's readiness outlasts restarts of the agent and of the operator.
  if (!member.host.ready && member.host.state != HostState::Absent) return member.host.since;
  return member.report && !is_in(member, EtcdState::Serving) ? member.report->state_since : now;
}

std::string condition_of(const Member& member) {
  const HostPolicy& policy = policy_for(member.spec);
  if (has_lost_its_data(member)) {
    if (!member.report) return format("has lost its data: its {} is gone", policy.traits.volume);
    return with_cause("has lost its data", is_blank(member) ? "its volume is empty" : member.report->last_error);
  }
  if (!member.report) return policy.describe_silent(member);
  if (member.host.state == HostState::Stopping) return with_cause("is stopping", member.host.problem);
  switch (member.report->state) {
    case EtcdState::Stopped: return with_cause("has not started", member.report->last_error);
    case EtcdState::Starting: return "is starting";
    case EtcdState::Crashing: return with_cause("is crashing", member.report->last_error);
    case EtcdState::WaitingForQuorum: return "waits for quorum";
    case EtcdState::Learning: return "is catching up as a learner";
    case EtcdState::Unresponsive: return "does not answer its agent";
    case EtcdState::Serving: break;
  }
  if (!member.report->client_port_problem.empty()) return "votes, but " + member.report->client_port_problem;
  if (const std::string problem = policy.side_problem(member); !problem.empty()) return "is serving, but " + problem;
  if (!member.report->fallback.empty()) return "is serving with its earlier flags: " + member.report->fallback;
  if (member.report->manifest == api::kInherited) return "is serving in kubeadm's static pod";
  return member.report->assigned == member.report->running ? "is serving" : "is about to restart";
}

}  // namespace quorate::plan
