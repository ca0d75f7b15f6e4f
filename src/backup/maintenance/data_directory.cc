#include "backup/maintenance/data_directory.h"

#include <filesystem>

#include "backup/maintenance/scratch_etcd.h"
#include "backup/merge/graft.h"
#include "backup/merge/sha256.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;

int count_raft_snapshots(const fs::path& folder) {
  int count = 0;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::end(file); file.increment(error)) {
    count += static_cast<int>(file->path().extension() == ".snap");
  }
  return count;
}

// etcd founds a cluster on a database that has no log beside it.
Status found_on(const std::string& snapshot, const ScratchEtcd::Options& options, const Work& work) {
  const fs::path folder = options.data_directory + "/member/snap";
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::permissions(options.data_directory, fs::perms::owner_all, error);
  const uintmax_t size = error ? 0 : fs::file_size(snapshot, error);
  if (!error) fs::resize_file(snapshot, size - merge::Sha256::kSize, error);
  if (!error) fs::rename(snapshot, folder / "db", error);
  if (error) return Error{Code::FileError, "create " + folder.string(), error.message()};

  const auto etcd = ScratchEtcd::start(options, work);
  QUORATE_TRY(etcd);
  // The log lacks the keys, so it must begin at one of raft's snapshots, or a new member would be sent the log alone.
  // etcd has recorded the first by the time that it writes the second.
  const net::Deadline deadline(1min, work.stop);
  while (count_raft_snapshots(folder) < 2) {
    QUORATE_TRY(deadline.check());
    // This adds an entry to the log, and changes nothing.
    if (const Status logged = (*etcd)->client().disarm({}, 10s); !logged) return (*etcd)->explain(logged.error());
    net::sleep_for(10ms, work.stop);
  }
  return {};
}

}  // namespace

Status make_data_directory(const std::string& snapshot, restore::Identity identity, const EtcdProgram& etcd,
                           const std::string& directory, const Work& work) {
  work.tell("making the data directory");
  identity.tools = etcd.folder();
  if (restore::find_tool(identity)) return restore::make_data_directory(snapshot, identity, directory, work.stop);
  const std::string without_keys = snapshot + ".without-keys";
  QUORATE_TRY(merge::write_without_keys(snapshot, without_keys));
  QUORATE_TRY(found_on(without_keys, {.program = etcd, .data_directory = directory, .founds_as = identity}, work));
  return merge::graft(snapshot, directory + "/member/snap/db");
}

}  // namespace quorate::maintenance
