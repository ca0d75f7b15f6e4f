#include "api/cluster_spec_fields.h"

#include <sstream>

#include "api/owned_flags.h"
#include "lib/base/format.h"

namespace quorate::api {

std::vector<Check> flag_checks() {
  std::vector<Check> checks;
  for (const OwnedFlags& owned : kOwnedFlags) {
    std::istringstream words{std::string(owned.names)};
    for (std::string name; words >> name;) {
      checks.push_back({format("!dyn(self).?flags[?'{}'].hasValue()", name),
                        format("the flag {} is owned by Quorate: {}", name, owned.advice), ".flags"});
    }
  }
  return checks;
}

std::vector<Check> tls_checks() {
  return {{"has(self.secretRef) == (has(self.mode) && self.mode == 'Provided')",
           "mode Provided needs secretRef, and no other mode takes it"},
          {"!has(self.caSecretRef) || !has(self.mode) || self.mode == 'Managed'", "caSecretRef is for mode Managed"},
          {"!has(self.issuerRef) || (!has(self.caSecretRef) && (!has(self.mode) || self.mode == 'Managed'))",
           "issuerRef is for mode Managed, in place of caSecretRef"}};
}

std::vector<Check> host_checks() {
  std::vector<Check> checks;
  const auto on = [&](const char* host, const char* rule, std::string message) {
    checks.push_back({format("!has(self.hosts) || !has(self.hosts.{}) || {}", host, rule), std::move(message)});
  };
  for (const char* host : {"nodes", "machines"}) {
    checks.push_back(
        {format("(has(self.hosts) && has(self.hosts.{0})) == (has(oldSelf.hosts) && has(oldSelf.hosts.{0}))", host),
         "the kind of host cannot be changed"});
    on(host,
       "!has(self.tls) || !((has(self.tls.client) && has(self.tls.client.secretRef)) || "
       "(has(self.tls.peer) && has(self.tls.peer.secretRef)))",
       format("no one certificate covers the addresses of {0} that come and go: on {0}, use caSecretRef and not "
              "Provided",
              host));
    on(host,
       "!has(self.tls) || !((has(self.tls.client) && has(self.tls.client.issuerRef)) || "
       "(has(self.tls.peer) && has(self.tls.peer.issuerRef)))",
       format("issuerRef is for members in Pods: on {}, use caSecretRef", host));
    on(host, "!has(self.auth) || !has(self.auth.enabled) || !self.auth.enabled",
       format("auth cannot be enabled on {}: it would lock out the API server", host));
    on(host, "!has(self.networkPolicy)", format("a NetworkPolicy shields only Pods, and not members on {}", host));
    on(host, "!has(self.standby)", format("a standby runs in Pods, and not on {}", host));
    on(host, "!has(self.bootstrap) || !has(self.bootstrap.join)",
       format("bootstrap.join is for members in Pods, and not on {}", host));
    on(host, "!has(self.backup) || !self.backup.url.startsWith('pvc:')",
       format("a static pod cannot mount a claim: on {}, backup.url must name a bucket", host));
    on(host,
       "!has(self.bootstrap) || !has(self.bootstrap.fromBackup) || !self.bootstrap.fromBackup.url.startsWith('pvc:')",
       format("a static pod cannot mount a claim: on {}, bootstrap.fromBackup.url must name a bucket", host));
  }
  checks.push_back(
      {"!has(self.standby) || !has(self.backup) || (self.standby.url != self.backup.url && "
       "(!has(self.backup.mirror) || self.standby.url != self.backup.mirror.url))",
       "standby.url is the source's backup: give this cluster's own backup another URL"});
  on("pods",
     "!has(self.hosts.pods.domain) || !has(self.tls) || "
     "!((has(self.tls.client) && (has(self.tls.client.secretRef) || has(self.tls.client.issuerRef))) || "
     "(has(self.tls.peer) && (has(self.tls.peer.secretRef) || has(self.tls.peer.issuerRef))))",
     "hosts.pods.domain needs certificates that Quorate signs: use caSecretRef, and not Provided or issuerRef");
  const char* runs = "!has(self.replicas) || self.replicas > 0";
  on("nodes", runs, "replicas cannot be 0 on nodes: with the API server gone, nothing could undo it");
  on("nodes", "!has(self.deletionPolicy) || self.deletionPolicy == 'Retain'",
     "deletionPolicy must be Retain on nodes, where deleting this object leaves etcd running");
  on("machines", runs, "replicas cannot be 0 on machines: the data would go with them");
  on("machines",
     "!has(self.tls) || !has(self.tls.client) || !has(self.tls.client.mode) || self.tls.client.mode != 'Disabled'",
     "tls.client cannot be Disabled on machines: kubeadm reaches an external etcd with certificates");
  return checks;
}

}  // namespace quorate::api
