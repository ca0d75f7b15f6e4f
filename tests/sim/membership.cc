#include "sim/membership.h"

#include <algorithm>

namespace quorate::sim {
namespace {

Error not_ready(const char* cause) { return {Code::EtcdNotReady, "", cause}; }
Error refused(const char* cause) { return {Code::EtcdError, "", cause}; }

template <typename Predicate>
int count_voters(const Membership& membership, Predicate matches) {
  return static_cast<int>(
      std::ranges::count_if(membership.peers, [&](const api::Peer& peer) { return !peer.learner && matches(peer); }));
}

int steady_voters(const Membership& membership, const Membership::Contacts& contacts) {
  return count_voters(membership, [&](const api::Peer& peer) { return contacts(peer.id) == Contact::Steady; });
}

bool adds_with_a_quorum(api::Version version) {
  return version >= api::Version{6, 11} || (version.minor == 5 && version.patch >= 30);
}

}  // namespace

const api::Peer* Membership::find(api::MemberId id) const {
  const auto found = std::ranges::find(peers, id, &api::Peer::id);
  return found == peers.end() ? nullptr : &*found;
}

api::Peer* Membership::find(api::MemberId id) {
  const auto found = std::ranges::find(peers, id, &api::Peer::id);
  return found == peers.end() ? nullptr : &*found;
}

int Membership::voters() const { return static_cast<int>(std::ranges::count(peers, false, &api::Peer::learner)); }

bool Membership::has_quorum(const Contacts& contacts) const {
  return count_voters(*this, [&](const api::Peer& peer) { return contacts(peer.id) != Contact::None; }) >=
         majority_of(voters());
}

Status Membership::add_learner(api::MemberId id, const std::string& url, api::Version version,
                               const Contacts& contacts) {
  const int needed = adds_with_a_quorum(version) ? std::min(voters(), majority_of(voters() + 1)) : voters();
  if (steady_voters(*this, contacts) < needed) return not_ready("unhealthy cluster");
  if (std::ranges::count(peers, url, &api::Peer::peer_url) > 0) return refused("peer URLs already exist");
  if (std::ssize(peers) > voters()) return refused("too many learner members in cluster");
  peers.push_back({id, "", url, true});
  return {};
}

Status Membership::promote(api::MemberId id, bool caught_up, const Contacts& contacts) {
  api::Peer* peer = find(id);
  if (peer == nullptr) return refused("member not found");
  if (!peer->learner) return refused("can only promote a learner member");
  if (!has_quorum(contacts)) return not_ready("no leader");
  const int started = count_voters(*this, [](const api::Peer& voter) { return !voter.name.empty(); });
  if (started + 1 < majority_of(voters() + 1)) return not_ready("not enough started members");
  if (!caught_up) return not_ready("can only promote a learner member which is in sync with leader");
  peer->learner = false;
  return {};
}

Status Membership::remove(api::MemberId id, const Contacts& contacts) {
  const api::Peer* peer = find(id);
  if (peer == nullptr) return refused("member not found");
  if (!has_quorum(contacts)) return not_ready("no leader");
  if (!peer->learner) {
    const int needed = majority_of(voters() - 1);
    const int started = count_voters(*this, [&](const api::Peer& it) { return it.id != id && !it.name.empty(); });
    if (started < needed) return not_ready("not enough started members");
    if (contacts(id) != Contact::None && steady_voters(*this, contacts) - 1 < needed) {
      return not_ready("unhealthy cluster");
    }
  }
  std::erase_if(peers, [&](const api::Peer& it) { return it.id == id; });
  return {};
}

}  // namespace quorate::sim
