#include "lib/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "lib/base/format.h"

namespace quorate {
namespace {

// What is read whole is a manifest, a record or a key, and a path may name a device or a pipe that never ends.
constexpr size_t kLargestFileMebibytes = 64;

Error last_error(const char* verb, const std::string& path) {
  const int number = errno;
  return {number == ENOENT ? Code::NotFound : Code::FileError, verb + (" " + path),
          std::generic_category().message(number)};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<std::string> read_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return last_error("read", path);
  std::string content;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t count = read(file.number(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count > 0) content.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) return last_error("read", path);
    if (content.size() > kLargestFileMebibytes << 20) {
      return Error{Code::FileError, "read " + path, format("it is larger than {} MiB", kLargestFileMebibytes)};
    }
  }
}

Status write_file_durably(const std::string& path, std::string_view content, unsigned mode) {
  const std::string draft = path + ".new";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file) return last_error("write", path);
  while (!content.empty()) {
    const ssize_t count = write(file.number(), content.data(), content.size());
    if (count > 0) content.remove_prefix(count);
    if (count < 0 && errno != EINTR) return last_error("write", path);
  }
  if (fsync(file.number()) != 0 || rename(draft.c_str(), path.c_str()) != 0) return last_error("write", path);
  const std::string folder_path = std::filesystem::absolute(path).parent_path();
  const Descriptor folder(open(folder_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || fsync(folder.number()) != 0) return last_error("sync", folder_path);
  return {};
}

}  // namespace quorate
