#include "sim/world.h"

namespace quorate::sim {

api::Latencies latencies_of(const World& world, const Site& site) {
  constexpr Duration kQuick = 4ms;
  api::Latencies latencies{.answer = site.slow ? 512ms : kQuick};
  for (const api::Peer& peer : etcd_of(world, site).membership.peers) {
    if (peer.learner || peer.id == site.claim->disk.member) continue;
    const Site* other = site_of(world, peer.id);
    const bool answers = other != nullptr && other->pod && other->pod->state == plan::HostState::Running &&
                         !other->node.off && other->island == site.island;
    latencies.peers.push_back({peer.peer_url, kQuick, !answers});
  }
  return latencies;
}

}  // namespace quorate::sim
