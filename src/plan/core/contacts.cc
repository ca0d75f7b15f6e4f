#include "plan/core/contacts.h"

#include <charconv>

#include "lib/base/format.h"

namespace quorate::plan {
namespace {

constexpr Duration kDefaultElectionTimeout = 1s;
// As etcd's guide to tuning asks.
constexpr int kRoundTripsInAnElectionTimeout = 10;
constexpr int kTimesSlower = 8;

// The shortest, so that one member's bad network does not count against the others.
Duration round_trip_to(const Cluster& cluster, const Member& member) {
  Duration shortest{};
  for (const Member& other : cluster.members) {
    const api::PeerContact* contact = contact_between(other, member);
    if (contact == nullptr || contact->is_silent || contact->round_trip == 0s) continue;
    shortest = shortest == 0s ? contact->round_trip : std::min(shortest, contact->round_trip);
  }
  return shortest;
}

// Such as "512ms, and the others' 4ms", if its latency is at least `least`, and a quorum of the others do much better.
template <typename Measure>
std::optional<std::string> compare(const Cluster& cluster, const Member& member, Duration least, Measure latency_of) {
  const Duration own = latency_of(member);
  if (own < least) return std::nullopt;
  const std::vector<const Member*> voters = likely_voters(cluster);
  int quicker = 0;
  Duration theirs{};
  for (const Member* other : voters) {
    const Duration latency = latency_of(*other);
    if (latency == 0s || latency * kTimesSlower > own) continue;
    ++quicker;
    theirs = std::max(theirs, latency);
  }
  const int all = std::max(cluster.voters(), static_cast<int>(voters.size()));
  if (quicker < quorum_of(all) || std::ranges::count(voters, &member) == 0) return std::nullopt;
  return format("up to {}, against {} for the others", format_duration(own), format_duration(theirs));
}

}  // namespace

const api::PeerContact* contact_between(const Member& from, const Member& to) {
  if (!from.report || from.spec.epoch != to.spec.epoch) return nullptr;
  const std::vector<api::PeerContact>& peers = from.report->latencies.peers;
  const auto found = std::ranges::find_if(peers, [&](const auto& it) { return is_at(it.peer_url, to.spec); });
  return found == peers.end() ? nullptr : &*found;
}

std::vector<const Member*> likely_voters(const Cluster& cluster) {
  std::vector<const Member*> voters;
  for (const Member& member : cluster.members) {
    const auto calls_it = [&](const Member& other) { return contact_between(other, member) != nullptr; };
    if (cluster.knows_membership() ? cluster.is_voter(member)
                                   : !cluster.is_superseded(member) && cluster.first_member(calls_it) != nullptr)
      voters.push_back(&member);
  }
  return voters;
}

bool is_unreachable(const Cluster& cluster, const Member& member) {
  if (is_serving(member)) return false;
  int witnesses = 0;
  int voters = cluster.voters();
  for (const Member& other : cluster.members) {
    const api::PeerContact* contact = contact_between(other, member);
    if (contact == nullptr || !contact->is_silent) continue;
    ++witnesses;
    voters = std::max(voters, static_cast<int>(other.report->latencies.peers.size()) + 1);
  }
  return witnesses >= quorum_of(voters);
}

Duration longest_round_trip(const Cluster& cluster) {
  int64_t milliseconds = kDefaultElectionTimeout.count();
  if (const auto flag = cluster.spec.etcd.flags.find("election-timeout"); flag != cluster.spec.etcd.flags.end())
    std::from_chars(flag->second.data(), flag->second.data() + flag->second.size(), milliseconds);
  return Duration(milliseconds) / kRoundTripsInAnElectionTimeout;
}

std::optional<Slowness> slowness_of(const Cluster& cluster, const Member& member) {
  const auto answer = [](const Member& it) { return it.report ? it.report->latencies.answer : Duration(); };
  if (auto figures = compare(cluster, member, api::Latencies::kNotable, answer))
    return Slowness{"its etcd answers in " + *figures};
  const auto sync = [](const Member& it) { return it.report ? it.report->latencies.disk : Duration(); };
  if (auto figures = compare(cluster, member, api::Latencies::kNotable, sync))
    return Slowness{"its disk syncs in " + *figures};
  // Twice, since the figure is rounded up.
  const Duration least = std::max(2 * longest_round_trip(cluster), api::Latencies::kNotable);
  if (auto figures = compare(cluster, member, least, [&](const Member& it) { return round_trip_to(cluster, it); }))
    return Slowness{"a round trip to it takes " + *figures, true};
  return std::nullopt;
}

}  // namespace quorate::plan
