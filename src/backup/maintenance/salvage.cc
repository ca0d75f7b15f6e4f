#include "backup/maintenance/salvage.h"

#include <filesystem>

#include "backup/maintenance/local_file.h"
#include "backup/maintenance/scratch_etcd.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDatabase = "/member/snap/db";

// Leaves out what etcd had not finished writing, and the room that it keeps for its next log file.
bool is_needed(const fs::path& file) {
  const fs::path kind = file.extension();
  return file.filename() == "db" || kind == ".db" || kind == ".snap" || kind == ".wal";
}

Status copy_member(const fs::path& from, const fs::path& to, const Work& work) {
  std::vector<fs::path> files;
  int64_t total = 0;
  for (const char* part : {"member/snap", "member/wal"}) {
    std::error_code error;
    fs::create_directories(to / part, error);
    if (error) return Error{Code::FileError, "create " + (to / part).string(), error.message()};
    for (fs::directory_iterator file(from / part, error); !error && file != fs::end(file); file.increment(error)) {
      if (!is_needed(file->path())) continue;
      files.push_back(part / file->path().filename());
      total += static_cast<int64_t>(file->file_size(error));
    }
    if (error) return Error{Code::FileError, "read " + (from / part).string(), error.message()};
  }

  int64_t done = 0;
  for (const fs::path& file : files) {
    const auto source = open_file(from / file);
    QUORATE_TRY(source);
    const auto sink = create_file(to / file);
    QUORATE_TRY(sink);
    QUORATE_TRY(pour(**source, **sink, [&](int64_t bytes) {
      work.tell("copying the member's data", done += bytes, total);
      return work.go_on();
    }));
    QUORATE_TRY((*sink)->finish());
  }
  return {};
}

Result<Salvage> replay_log(const std::string& data_directory, const EtcdProgram& program, const Work& work) {
  const auto copy = ScratchFolder::create(work.scratch);
  QUORATE_TRY(copy);
  QUORATE_TRY(copy_member(data_directory, copy->path(), work));

  work.tell("replaying the member's log");
  const auto log = commit_whole_log(*copy / "member/wal");
  QUORATE_TRY(log);
  const auto etcd = ScratchEtcd::start({program, copy->path(), true}, work);
  QUORATE_TRY(etcd);

  work.tell("taking a snapshot of the member's data");
  Salvage salvaged{work.scratch + "/member.db", (*etcd)->first_status().revision, std::nullopt, *log};
  const auto sink = create_file(salvaged.file);
  QUORATE_TRY(sink);
  const Status taken = (*etcd)->client().snapshot(**sink, 2min, work.stop);
  if (!taken) return (*etcd)->explain(taken.error());
  return salvaged;
}

}  // namespace

Salvage bare_database(const std::string& data_directory, const Error& reason) {
  return {.file = data_directory + std::string(kDatabase), .shortfall = reason};
}

Result<Salvage> salvage(const std::string& data_directory, const EtcdProgram& program, const Work& work) {
  // Without it etcd would start empty, or replay a log whose beginning is gone.
  std::error_code absent;
  if (!fs::is_regular_file(data_directory + std::string(kDatabase), absent)) {
    return Error{Code::NoData, "", data_directory + " holds no database of etcd's"};
  }
  auto replayed = replay_log(data_directory, program, work);
  QUORATE_TRY(work.go_on());
  if (replayed) return replayed;
  return bare_database(data_directory, replayed.error());
}

}  // namespace quorate::maintenance
