#include "agent/inherited.h"

#include "api/node.h"
#include "lib/base/format.h"

namespace quorate::agent {

Status attach_inherited(const Options& options, const Result<EtcdExecutable>& executable, Facts& facts) {
  const auto& assignment = facts.volume.record().assignment;
  if (!assignment) return Error{Code::ForeignVolume, "watch kubeadm's etcd", "the volume has no record of this member"};
  net::ClientTls tls;
  for (const auto& [name, content] :
       {std::pair("ca.crt", &tls.ca), {"tls.crt", &tls.certificate}, {"tls.key", &tls.key}}) {
    auto text = read_file(format("{}/{}", options.inherited_directory, name));
    QUORATE_TRY(text);
    *content = *std::move(text);
  }
  if (executable) facts.version = executable->version;
  facts.running = assignment->config;
  facts.running->restart_request = api::kInherited;
  facts.etcd =
      std::make_shared<LocalEtcd>(assignment->client_port, format("http://127.0.0.1:{}", options.metrics_port), tls);
  return facts.volume.inspect();
}

void watch_inherited(SharedFacts& shared, Events& events) {
  while (!events.told_to_stop()) {
    {
      const auto facts = shared.lock();
      const Status inspection = facts->volume.inspect();
      facts->obstacle = inspection ? "" : inspection.error().message();
      facts->orders_followed = facts->orders_given;
    }
    events.wait(500ms);
  }
}

}  // namespace quorate::agent
