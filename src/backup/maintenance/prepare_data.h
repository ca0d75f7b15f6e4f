#pragma once

#include <string>

#include "api/backup.h"
#include "backup/maintenance/etcd_program.h"
#include "backup/maintenance/work.h"

namespace quorate::maintenance {

// Where a first member is made.
struct Site {
  std::string volume;             // absolute; `work.scratch` is on it
  std::string present_directory;  // the member's data, relative to the volume
  EtcdProgram etcd;
  Duration store_patience = 30s;    // how long a salvage waits for the store to list its backups
  Duration source_patience = 2min;  // how long a promotion waits for the source to hand over
  std::function<void(const std::string& cluster_version)> on_wrong_version;
};

// Makes the data directory from which a new epoch's first member starts. It appears whole or not at all, and takes the
// place of nothing but an earlier first member on which etcd has never run.
//
// Errors are those of restore::restore(), or StoreInUse, WrongVersion, DirectoryInUse or NothingToRecover.
Result<api::JobReport> prepare_data(const api::Job& job, const Site& site, const Work& work);

// Its last step: gives `draft` the job's users, and moves it to the job's directory.
Status put_in_place(const std::string& draft, bool has_users, const api::Job& job, const Site& site, const Work& work);

}  // namespace quorate::maintenance
