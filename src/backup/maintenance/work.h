#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "backup/restore/restore.h"

namespace quorate::maintenance {

// What every long job is given.
struct Work {
  std::string scratch;  // an existing directory, in which the job makes a folder of its own and removes it again
  restore::Progress progress;
  std::stop_token stop;

  void tell(std::string_view stage, int64_t done = 0, int64_t total = 0) const {
    if (progress) progress(stage, done, total);
  }
  // Fails with Cancelled once a stop has been requested.
  Status go_on() const;
};

// A private folder that is removed with all that it holds.
class ScratchFolder {
 public:
  static Result<ScratchFolder> create(const std::string& parent);
  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~ScratchFolder();

  // Both are absolute.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  explicit ScratchFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

// Frees the room of a scratch file or folder early.
void discard(const std::string& path);

// Such as "merging changes: 45%".
std::string describe_progress(std::string_view stage, int64_t done, int64_t total);
// Such as "1 key" or "2 keys".
std::string count_of(int64_t count, std::string_view noun);
// Such as "839B" or "1.5Gi".
std::string describe_size(int64_t bytes);
// Such as "revision 12 (as of 2026-01-31T12:00:00Z)".
std::string describe_point(const restore::Outcome& outcome);
// `message`, and each warning as a further sentence.
std::string with_warnings(std::string message, const std::vector<std::string>& warnings);
// A success that has reached what `outcome` says.
api::JobReport report_of(const restore::Outcome& outcome, std::string message);
api::JobReport report_of(const Error& error);

}  // namespace quorate::maintenance
