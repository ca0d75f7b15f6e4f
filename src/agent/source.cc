#include "agent/source.h"

#include <algorithm>
#include <future>
#include <memory>

#include "agent/commands.h"
#include "agent/probe_key.h"
#include "api/version.h"
#include "lib/base/format.h"
#include "lib/etcd/users.h"
#include "lib/net/url.h"

namespace quorate::agent {
namespace {

constexpr Duration kSourceLookLimit = 2s;
constexpr Duration kCommandLimit = 5s;

Result<etcd::Endpoint> endpoint_of(const api::SourceAccess& access, const std::string& text) {
  const auto url = net::parse_url(text);
  QUORATE_TRY(url);
  const std::string target = "dns:///" + net::host_and_port(url->host, url->port);
  if (!url->tls) return etcd::Endpoint{.target = target};
  if (access.trusted_pem.empty()) return Error{Code::InvalidURL, "", "https needs the source's client CA, as ca.crt"};
  return etcd::Endpoint{target, access.trusted_pem, access.certificate_pem, access.key_pem, "", "", url->host};
}

// Finding the work done is success.
struct SourceExecutor {
  const etcd::Client& client;
  const api::SourceReport& source;

  [[nodiscard]] const api::Peer* find(api::MemberId id) const {
    const auto found = std::ranges::find(source.membership, id, &api::Peer::id);
    return found == source.membership.end() ? nullptr : &*found;
  }

  Status operator()(const api::AddLearner& it) const {
    const bool is_done = std::ranges::count(source.membership, it.peer_url, &api::Peer::peer_url) > 0;
    return is_done ? Status() : client.add_learner(it.peer_url, kCommandLimit);
  }
  Status operator()(const api::PromoteLearner& it) const {
    const bool is_done = find(it.id) != nullptr && !find(it.id)->learner;
    return is_done ? Status() : client.promote(static_cast<uint64_t>(it.id), kCommandLimit);
  }
  Status operator()(const api::RemoveMember& it) const {
    return find(it.id) == nullptr ? Status() : client.remove(static_cast<uint64_t>(it.id), kCommandLimit);
  }
  Status operator()(const api::MoveLeader& it) const {
    return source.leader == it.to ? Status() : client.move_leader(static_cast<uint64_t>(it.to), kCommandLimit);
  }
  Status operator()(const auto& /*other*/) const {
    return Error{Code::AgentRefused, "call the source", "only its membership and its leader are ever changed"};
  }
};

}  // namespace

struct Source::Visit {
  std::unique_ptr<etcd::Client> client;
  etcd::MemberStatus status;
  std::vector<etcd::Member> members;
};

Result<Source::Visit> Source::visit(const api::SourceAccess& access, const std::string& url) {
  auto endpoint = endpoint_of(access, url);
  QUORATE_TRY(endpoint);
  if (const auto detour = detours_.find(url); detour != detours_.end()) endpoint->target = "ipv4:" + detour->second;
  std::unique_lock lock(mutex_);
  endpoint->token = tokens_[url];
  tokens_.erase(url);
  lock.unlock();

  auto client = std::make_unique<etcd::Client>(*endpoint);
  Status read = client->get(kProbeKey, kSourceLookLimit);
  if (read.failed_with(Code::Unauthorized)) {
    if (access.password.empty()) return Error{Code::Unauthorized, "", "it has auth on, and no password was given"};
    const auto token = etcd::Users(*client, kCommandLimit).authenticate(access.user, access.password);
    QUORATE_TRY(token);
    endpoint->token = *token;
    client = std::make_unique<etcd::Client>(*endpoint);
    read = client->get(kProbeKey, kSourceLookLimit);
  }
  QUORATE_TRY(read);
  auto status = client->status(kSourceLookLimit);
  QUORATE_TRY(status);
  auto members = client->members(kSourceLookLimit);
  QUORATE_TRY(members);
  lock.lock();
  tokens_[url] = endpoint->token;
  return Visit{std::move(client), *std::move(status), *std::move(members)};
}

std::vector<Result<Source::Visit>> Source::visit_all(const api::SourceAccess& access,
                                                     const std::vector<std::string>& urls) {
  std::vector<std::future<Result<Visit>>> pending;
  pending.reserve(urls.size());
  for (const std::string& url : urls)
    pending.push_back(std::async(std::launch::async, [&] { return visit(access, url); }));
  std::vector<Result<Visit>> visits;
  visits.reserve(urls.size());
  for (auto& each : pending) visits.push_back(each.get());
  return visits;
}

Result<api::SourceReport> Source::call(const api::SourceAccess& access, const std::optional<api::Command>& command) {
  const auto unreachable = [](std::string cause) { return Error{Code::SourceUnreachable, "", std::move(cause)}; };
  if (access.endpoints.empty()) return unreachable("it has no endpoints");
  auto outcomes = visit_all(access, access.endpoints);
  std::vector<Visit> visits;
  for (Result<Visit>& outcome : outcomes) {
    if (outcome) visits.push_back(*std::move(outcome));
  }
  if (visits.empty()) return unreachable(format("{}: {}", access.endpoints.front(), outcomes.front().error().cause));

  const uint64_t cluster_id = visits.front().status.cluster_id;
  if (std::ranges::any_of(visits, [&](const Visit& it) { return it.status.cluster_id != cluster_id; })) {
    return unreachable("its endpoints lead to more than one cluster");
  }
  std::vector<std::string> others;
  for (const etcd::Member& member : visits.front().members) {
    const bool is_seen = std::ranges::any_of(visits, [&](const Visit& it) { return it.status.id == member.id; });
    if (is_seen || member.learner || member.client_urls.empty()) continue;
    if (std::ranges::count(access.endpoints, member.client_urls.front()) == 0)
      others.push_back(member.client_urls.front());
  }
  for (Result<Visit>& outcome : visit_all(access, others)) {
    if (outcome && outcome->status.cluster_id == cluster_id) visits.push_back(*std::move(outcome));
  }

  const Visit& chief = *std::ranges::max_element(visits, {}, [](const Visit& it) {
    return std::tuple(it.status.term, it.status.id == it.status.leader, it.status.applied_index);
  });
  api::SourceReport report{.cluster_id = cluster_id,
                           .leader = api::MemberId{chief.status.leader},
                           .version = chief.status.version,
                           .db_size = chief.status.db_size,
                           .has_alarm = !chief.status.alarms.empty(),
                           .membership = as_peers(chief.members)};
  for (const Visit& each : visits) {
    report.serving.push_back(api::MemberId{each.status.id});
    if (api::parse_version(each.status.version) < api::parse_version(report.version))
      report.version = each.status.version;
  }
  if (!command) return report;
  const Status outcome = std::visit(SourceExecutor{*chief.client, report}, *command);
  if (!outcome) return for_operator(outcome.error());
  return report;
}

}  // namespace quorate::agent
