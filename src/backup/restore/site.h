#pragma once

#include <filesystem>
#include <string>

#include "lib/base/files.h"

namespace quorate::restore {

// The hidden folder in which a data directory is built, on the same file system. It goes when this does; if the process
// is killed, the next claim clears it. Fails with RestoreFailed.
class Site {
 public:
  // `directory` must be absent or empty, and no other restore may be building it.
  static Result<Site> claim(const std::string& directory);

  Site(Site&&) = default;
  ~Site();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // Where the data directory is to be made.
  [[nodiscard]] std::filesystem::path draft() const { return folder_ / "data"; }
  // Moves the draft into place in one step, which outlasts a power cut.
  Status publish() const;

 private:
  Site(std::filesystem::path directory, std::filesystem::path folder, Descriptor lock)
      : directory_(std::move(directory)), folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::filesystem::path directory_;
  std::filesystem::path folder_;
  Descriptor lock_;
};

}  // namespace quorate::restore
