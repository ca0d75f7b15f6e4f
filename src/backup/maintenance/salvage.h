#pragma once

#include <optional>
#include <string>

#include "backup/maintenance/etcd_program.h"
#include "backup/maintenance/wal.h"
#include "backup/maintenance/work.h"

namespace quorate::maintenance {

// What a stopped member's data directory holds, as a file that restore::build_snapshot() reads.
struct Salvage {
  std::string file;
  std::optional<int64_t> revision;  // where to end; the file may go on, with the expiry of leases
  std::optional<Error> shortfall;   // why the member's log could not be used, if it could not
  LogEnd log;
};

// Replays the member's whole log on a copy, or else takes its bare database. Writes only to `work.scratch`, and leaves
// the file there. Fails with NoData or Cancelled.
Result<Salvage> salvage(const std::string& data_directory, const EtcdProgram& program, const Work& work);
// The fallback alone.
Salvage bare_database(const std::string& data_directory, const Error& reason);

}  // namespace quorate::maintenance
