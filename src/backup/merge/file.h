#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/files.h"

namespace quorate::merge {

// Told now and then how far long work has come. An error ends the work, which returns it.
using Pulse = std::function<Status(int64_t done, int64_t total)>;

// A file that is read by offset and never mapped, so that its size does not count as memory. Fails with FileError.
class File {
 public:
  static Result<File> open(const std::string& path);
  // Replaces a file that is there.
  static Result<File> create(const std::string& path);
  // For reading and writing. What lies beyond `size` is cut off.
  static Result<File> reopen(const std::string& path, int64_t size);
  // Has no name, so that it is gone however the process ends.
  static Result<File> scratch(const std::string& directory);

  [[nodiscard]] int64_t size() const { return written_ + static_cast<int64_t>(pending_.size()); }
  // How many more bytes its file system would take.
  [[nodiscard]] Result<int64_t> room() const;

  // Buffered: the calls below see it only after flush().
  Status append(std::string_view bytes);
  Status flush();
  // Makes what has been written outlast a power cut.
  Status sync() const;
  Status overwrite(int64_t offset, std::string_view bytes) const;
  // Of a scratch file, frees that room where the file system can. Any other file stays as it is.
  void discard(int64_t offset, int64_t size) const;
  // Fills the whole buffer. Safe from any thread.
  Status read(int64_t offset, std::span<char> buffer) const;

 private:
  File(Descriptor descriptor, std::string name, int64_t size)
      : descriptor_(std::move(descriptor)), name_(std::move(name)), written_(size) {}

  Descriptor descriptor_;
  std::string name_;
  int64_t written_;
  std::string pending_;
  bool is_scratch_ = false;
};

}  // namespace quorate::merge
