#include "agent/volume.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::agent {
namespace {

namespace fs = std::filesystem;

// Only a plain "no such file" counts as absence: a disk that fails to answer may answer later.
Result<bool> has_log(const std::string& data_directory) {
  const std::string folder = data_directory + "/member/wal";
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    if (file->path().extension() == ".wal") return true;
  }
  if (!error || error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) return false;
  return Error{Code::FileError, "list " + folder, error.message()};
}

// The directory itself is locked: that writes nothing to a foreign volume, and outlasts a wipe of its content.
Result<Descriptor> lock_directory(const std::string& path) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory && flock(directory.number(), LOCK_EX | LOCK_NB) == 0) return directory;
  const int number = errno;
  if (number == EWOULDBLOCK) return Error{Code::VolumeBusy, "lock " + path, "another agent is using this volume"};
  return Error{Code::FileError, "lock " + path, std::generic_category().message(number)};
}

}  // namespace

Result<Volume> Volume::open(const std::string& path, const std::string& cluster, const std::string& member) {
  auto lock = lock_directory(path);
  QUORATE_TRY(lock);
  Volume volume(fs::absolute(path), *std::move(lock));

  const auto text = read_file(volume.record_file());
  if (text.failed_with(Code::NotFound)) {
    QUORATE_TRY(volume.save({.cluster = cluster, .member = member, .volume_id = pki::random_hex(16)}));
    return volume;
  }
  QUORATE_TRY(text);
  auto record = decode_record(*text);
  if (!record) {
    volume.disown(record.error().cause);
  } else if (record->cluster != cluster || record->member != member) {
    volume.disown(format("the volume belongs to member {} of {}", record->member, record->cluster));
  } else {
    volume.record_ = *std::move(record);
  }
  return volume;
}

void Volume::disown(std::string reason) {
  record_.data = api::DataState::Foreign;
  why_foreign_ = std::move(reason);
}

Status Volume::save(Record record) {
  if (record_.data == api::DataState::Foreign) return Error{Code::ForeignVolume, "", why_foreign_};
  const std::string text = encode_record(record);
  if (unsaved_ || text != encode_record(record_)) QUORATE_TRY(write_file_durably(record_file(), text));
  record_ = std::move(record);
  unsaved_ = false;
  return {};
}

void Volume::note(Record record) {
  if (save(record) || record_.data == api::DataState::Foreign) return;
  record_ = std::move(record);
  unsaved_ = true;
}

Status Volume::inspect() {
  std::error_code error;
  const fs::space_info space = fs::space(path_, error);
  if (!error) free_bytes_ = static_cast<int64_t>(space.available);
  if (record_.data == api::DataState::Foreign) return {};

  // A wiped volume gets its record back, so that it stays Lost when the agent restarts.
  if (!fs::exists(record_file(), error) && !error) unsaved_ = true;
  Status outcome = follow_log();
  if (unsaved_) note(record_);
  return outcome;
}

Status Volume::follow_log() {
  if (!record_.assignment || record_.data == api::DataState::Lost) return {};
  const auto found = has_log(path_ + "/" + record_.assignment->data_directory);
  QUORATE_TRY(found);
  if (*found == (record_.data == api::DataState::Present)) return {};
  Record next = record_;
  next.data = *found ? api::DataState::Present : api::DataState::Lost;
  next.assignment->authorization.reset();
  note(std::move(next));
  return {};
}

}  // namespace quorate::agent
