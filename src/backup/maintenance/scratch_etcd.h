#pragma once

#include <memory>
#include <string>

#include "backup/maintenance/etcd_program.h"
#include "backup/maintenance/offline_process.h"
#include "backup/maintenance/work.h"
#include "lib/base/files.h"
#include "lib/etcd/client.h"

namespace quorate::maintenance {

// A real etcd of one member, on data that nothing else uses. It cannot open a network connection, and is reached
// through a socket in a private folder. It is killed when this is destroyed.
class ScratchEtcd {
 public:
  struct Options {
    EtcdProgram program;
    std::string data_directory;  // absolute
    bool forces_new_cluster = false;
    std::optional<restore::Identity> founds_as;  // on a database with no log; it then makes raft's snapshots at once
  };

  // Returns once it serves. Fails with EtcdFailed, which quotes its last words.
  static Result<std::unique_ptr<ScratchEtcd>> start(const Options& options, const Work& work);
  explicit ScratchEtcd(ScratchFolder folder) : folder_(std::move(folder)) {}

  // As root, should auth be on.
  [[nodiscard]] const etcd::Client& client() const { return *client_; }
  // Its first answer: before any lease can have expired.
  [[nodiscard]] const etcd::MemberStatus& first_status() const { return first_status_; }
  // If a call failed because etcd has ended, why that was; else the error itself.
  Error explain(const Error& error);

 private:
  Status launch(const Options& options);
  Status await(Duration patience, const Work& work);
  void hear(std::string_view line);

  ScratchFolder folder_;
  Descriptor folder_handle_;
  std::string last_error_;  // these two are written on the process's thread, and read only once it has ended
  std::string last_line_;
  std::unique_ptr<OfflineProcess> process_;
  std::unique_ptr<etcd::Client> client_;
  etcd::MemberStatus first_status_;
};

}  // namespace quorate::maintenance
