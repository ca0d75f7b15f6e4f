#include "integration/agent/cluster.h"

#include <algorithm>
#include <random>

#include "lib/base/format.h"
#include "lib/etcd/version.h"
#include "support/lab_programs.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLogTail = 6000;

std::string version_of(const std::string& etcd) {
  std::string banner;
  const auto process = must(Process::start({etcd, "--version"}, "/", [&](auto line) { banner += line; }));
  eventually([&] { return process->ending() ? Status() : Error{Code::Timeout, "run " + etcd, "it does not end"}; });
  return etcd::version_in_banner(banner).value();
}

std::vector<Build> find_builds() {
  std::vector<Build> builds;
  for (const std::string& folder : etcd_folders()) builds.push_back({folder + "/etcd", version_of(folder + "/etcd")});
  std::ranges::sort(builds, [](const Build& left, const Build& right) {
    return strverscmp(left.version.c_str(), right.version.c_str()) < 0;
  });
  return builds;
}

// Random, so that several runs can share a machine.
std::string new_address() {
  std::random_device random;
  return format("127.{}.{}.{}", 1 + random() % 250, random() % 250, 1 + random() % 250);
}

std::string name_of(const testing::TestParamInfo<Build>& info) {
  std::string name = format("{}_v{}", info.index, info.param.version);
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace

const std::vector<Build>& etcd_builds() {
  static const std::vector<Build> builds = find_builds();
  return builds;
}

const Build& Cluster::build() const { return *std::ranges::find(etcd_builds(), etcd_path(), &Build::etcd); }

INSTANTIATE_TEST_SUITE_P(, EveryEtcd, testing::ValuesIn(etcd_builds()), name_of);

void Cluster::TearDown() {
  for (const Member& member : members) {
    const std::string log = member.log();
    for (const std::string& secret : member.secrets()) EXPECT_EQ(log.find(secret), std::string::npos) << secret;
    if (!HasFailure()) continue;
    std::cout << "--- " << member.assignment.etcd_name << '\n'
              << log.substr(log.size() - std::min(log.size(), kLogTail));
  }
}

Member& Cluster::add(const api::EtcdConfig& config) {
  Member& member = members.emplace_back(format("demo-{}", members.size()), new_address(), build().etcd, authorities);
  member.assignment.config = config;
  if (config.client_tls) member.certify(Side::Client);
  if (!config.peer_trust.empty()) member.certify(Side::Peer);
  return member;
}

Member& Cluster::found(int size, const api::EtcdConfig& config) {
  std::vector<std::string> founders;
  for (int count = 0; count < size; ++count) {
    const Member& member = add(config);
    founders.push_back(member.assignment.etcd_name + "=" + member.peer_url());
  }
  for (const Member& member : members) member.authorization(Authorization::Found, quorate::join(founders, ","));
  for (const Member& member : members) member.await(EtcdState::Serving);
  return members.front();
}

void Cluster::join(const Member& voter, const Member& learner) {
  must(voter.run(api::AddLearner{learner.peer_url()}));
  const api::Report report =
      AWAIT(voter, std::ranges::count(r.membership, learner.peer_url(), &api::Peer::peer_url) == 1);
  std::vector<std::string> entries;
  for (const api::Peer& peer : report.membership) {
    const bool joins = peer.peer_url == learner.peer_url();
    entries.push_back((joins ? learner.assignment.etcd_name : peer.name) + "=" + peer.peer_url);
  }
  learner.authorization(Authorization::Join, quorate::join(entries, ","));
  learner.await(EtcdState::Learning);
}

void Cluster::promote(const Member& voter, const Member& learner) {
  must(voter.run(api::PromoteLearner{learner.report().id}));
  learner.await(EtcdState::Serving);
}

void Cluster::make_leader(const Member& member) {
  const api::MemberId id = member.report().id;
  eventually([&]() -> Status {
    const api::MemberId leader = member.report().leader;
    if (leader == id) return {};
    for (const Member& other : members) {
      const auto report = other.connection().latest();
      if (report && report->id == leader) QUORATE_TRY(other.connection().run(api::MoveLeader{id}));
    }
    return Error{Code::Timeout, "move leadership", "it has not moved"};
  });
}

void Cluster::restart(const Member& member) {
  member.assign(true);
  AWAIT(member, r.running == member.assignment.config && r.state == EtcdState::Serving);
}

}  // namespace quorate::test
