#pragma once

#include "backup/maintenance/work.h"
#include "backup/query/reader.h"
#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"

namespace quorate::cli {

// What the commands take that read keys from a cluster's backup, a store or a snapshot file.
struct TargetFlags {
  std::string name;
  std::string epoch;
  std::string history;
  bool through_cluster = false;
  bool direct = false;
  std::string scratch_directory;
  StoreFlags store;
  KubectlFlags kubectl;
  Output output;

  // All but the target itself, and --history.
  Parameters parameters();
  // The target and the flags that lead to it, for a command line that is suggested.
  [[nodiscard]] std::string for_shell() const;
};

class Target {
 public:
  struct Needs {
    bool values = false;        // which are as secret as the cluster's Secrets
    bool backup = false;        // so that a member's snapshot will not do
    std::optional<Time> since;  // only the changes from then on
  };

  // A cluster's store is read from here if it can be, and else through a member.
  static Result<std::unique_ptr<Target>> open(const TargetFlags& flags, const Needs& needs,
                                              const std::stop_token& stop);

  query::Reader& reader() { return *reader_; }
  [[nodiscard]] const std::optional<Cluster>& cluster() const { return cluster_; }
  // Takes the progress off the screen, and says the warnings that are new.
  void pause();
  // Such as "revision 7 of epoch 2 (2026-01-31T12:00:00Z)".
  [[nodiscard]] std::string describe(const query::Place& place) const;

 private:
  Result<restore::Archive> open_store_of_cluster(const TargetFlags& flags, const Needs& needs,
                                                 const std::string& scratch, const std::stop_token& stop);
  Result<restore::Archive> open_snapshot_of_cluster(const TargetFlags& flags, const std::string& scratch,
                                                    const std::stop_token& stop);

  Meter meter_;
  std::optional<Cluster> cluster_;
  std::optional<maintenance::ScratchFolder> folder_;
  std::string source_;  // if it is a member
  std::unique_ptr<query::Reader> reader_;
  size_t warnings_said_ = 0;
};

json::object json_of(const query::Place& place);
// Sets `key`, and `keyBase64` too if that is not the key's very bytes.
void add_key(json::object& entry, std::string_view key);
// One change as `backups log` and `history` show it.
const char* verb_of(const merge::Change& change);
json::object json_of(const merge::Change& change, int64_t epoch);

}  // namespace quorate::cli
