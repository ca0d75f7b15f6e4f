#include "backup/merge/file.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <limits>
#include <system_error>

namespace quorate::merge {
namespace {

constexpr size_t kBufferSize = 256 << 10;

Error last_error(const char* verb, const std::string& name) {
  const int number = errno;
  return {Code::FileError, verb + (" " + name), std::generic_category().message(number)};
}

}  // namespace

Result<File> File::open(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = descriptor ? lseek(descriptor.number(), 0, SEEK_END) : -1;
  if (size < 0) return last_error("read", path);
  return File(std::move(descriptor), path, size);
}

Result<File> File::create(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!descriptor) return last_error("write", path);
  return File(std::move(descriptor), path, 0);
}

Result<File> File::reopen(const std::string& path, int64_t size) {
  Descriptor descriptor(::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  if (!descriptor || ftruncate(descriptor.number(), size) != 0) return last_error("write", path);
  return File(std::move(descriptor), path, size);
}

Result<File> File::scratch(const std::string& directory) {
  const std::string name = "a scratch file in " + directory;
  std::string path = directory + "/.quorate-scratch-XXXXXX";
  Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor || unlink(path.c_str()) != 0) return last_error("write", name);
  File file(std::move(descriptor), name, 0);
  file.is_scratch_ = true;
  return file;
}

Result<int64_t> File::room() const {
  struct statvfs facts{};
  if (fstatvfs(descriptor_.number(), &facts) != 0) return last_error("measure the room for", name_);
  if (facts.f_blocks == 0) return std::numeric_limits<int64_t>::max();  // it does not tell
  return static_cast<int64_t>((geteuid() == 0 ? facts.f_bfree : facts.f_bavail) * facts.f_frsize);
}

Status File::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kBufferSize) QUORATE_TRY(flush());
  if (bytes.size() < kBufferSize) {
    pending_.append(bytes);
    return {};
  }
  QUORATE_TRY(overwrite(written_, bytes));
  written_ += static_cast<int64_t>(bytes.size());
  return {};
}

Status File::flush() {
  QUORATE_TRY(overwrite(written_, pending_));
  written_ = size();
  pending_.clear();
  return {};
}

Status File::sync() const { return fdatasync(descriptor_.number()) == 0 ? Status() : last_error("write", name_); }

Status File::overwrite(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_.number(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return last_error("write", name_);
    bytes.remove_prefix(count);
    offset += count;
  }
  return {};
}

void File::discard(int64_t offset, int64_t size) const {
  if (is_scratch_) fallocate(descriptor_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
}

Status File::read(int64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = pread(descriptor_.number(), buffer.data(), buffer.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return last_error("read", name_);
    if (count == 0) return Error{Code::FileError, "read " + name_, "it has become shorter"};
    buffer = buffer.subspan(count);
    offset += count;
  }
  return {};
}

}  // namespace quorate::merge
