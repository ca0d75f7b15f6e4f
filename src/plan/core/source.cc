#include "plan/core/source.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/core/settings.h"

namespace quorate::plan {

std::optional<std::string> objection_to_source(const api::SourceReport& source, const api::ClusterSpec& spec,
                                               api::Version version) {
  constexpr int kFirstWithLearners = 4;
  const api::Version theirs = api::parse_version(source.version);
  if (theirs.minor < kFirstWithLearners) {
    return format("the source runs etcd {}, which has no learners: upgrade it to 3.4 or later", source.version);
  }
  if (theirs.minor != version.minor) {
    return format("the source runs etcd {}: set spec.version to a release of {}", source.version, theirs.series());
  }
  const api::SideTls& tls = spec.tls.peer;
  for (const api::Peer& peer : source.membership) {
    const std::string& name = peer.name.empty() ? peer.peer_url : peer.name;
    if (peer.learner) return format("{} is a learner, and etcd takes only one: promote or remove it", name);
    if (std::ranges::count(source.serving, peer.id) == 0) {
      return format("{} does not serve at any endpoint: repair or remove it, or add its client URL", name);
    }
    if (!peer.peer_url.starts_with("https")) {
      if (tls.mode == api::TlsMode::Disabled) continue;
      return format("{} has no peer TLS: set spec.tls.peer.mode to Disabled until the source is retired", name);
    }
    const bool has_its_ca = spec.bootstrap.join && spec.bootstrap.join->moves_cluster;
    if (!tls.ca_secret_ref && !tls.secret_ref && !has_its_ca) {
      return format("{} has peer TLS: give spec.tls.peer the source's CA, or a certificate from it", name);
    }
  }
  if (source.has_alarm) return "the source has an alarm: clear it";
  // Any one member's quota stops the writes of all.
  if (!fits(source.db_size, spec.quota().bytes)) {
    return format("the source's database has {}: raise spec.etcd.quota", api::approximate_size(source.db_size));
  }
  return std::nullopt;
}

}  // namespace quorate::plan
