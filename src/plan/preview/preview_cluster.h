#pragma once

#include <map>

#include "plan/core/actions.h"
#include "plan/core/observation.h"

namespace quorate::plan {

// A cluster in which every action succeeds at once, every host starts, and a store is empty or takes a snapshot.
class PreviewCluster {
 public:
  // `objects` has the EtcdCluster, and its members with their status and volumes. All else is taken to be in order.
  PreviewCluster(Observation objects, Time now);

  [[nodiscard]] const Observation& seen() const { return seen_; }
  void edit(const api::ClusterSpec& spec, const std::string& unknown_fields);
  void record(const api::Ledger& ledger);
  void apply(const Action& action);

 private:
  struct Effects;

  void take_spec();
  // What the hosts, the agents and etcd then do by themselves.
  void run();
  void run_etcd(const Member& member, api::Report& agent);
  void add_peer(const std::string& url, bool learner);

  Observation seen_;
  Time now_;
  std::map<std::string, api::Report> agents_;  // by member; they outlast a host, as a volume does
  std::vector<api::Peer> peers_;
  api::MemberId leader_ = api::MemberId::None;
  int downgraded_to_ = 0;
  bool auth_enabled_ = false;
  int64_t db_size_ = 0;
  uint64_t serial_ = 0;
};

}  // namespace quorate::plan
