#include "backup/maintenance/local_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <vector>

#include "lib/base/files.h"

namespace quorate::maintenance {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

Error last_error(const char* verb, const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return {Code::FileError, verb + (" " + path), cause};
}

class FileSource final : public Source {
 public:
  FileSource(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  Result<size_t> read(std::span<char> buffer) override {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file_.number(), buffer.data(), buffer.size()));
    if (count < 0) return last_error("read", path_);
    return static_cast<size_t>(count);
  }

 private:
  Descriptor file_;
  std::string path_;
};

class FileSink final : public Sink {
 public:
  FileSink(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  ~FileSink() override {
    if (!finished_) unlink(path_.c_str());
  }

  Status write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(::write(file_.number(), bytes.data(), bytes.size()));
      if (count < 0) return last_error("write", path_);
      bytes.remove_prefix(count);
    }
    return {};
  }

  Status finish() override {
    finished_ = true;
    return {};
  }

 private:
  Descriptor file_;
  std::string path_;
  bool finished_ = false;
};

}  // namespace

Result<std::unique_ptr<Source>> open_file(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return last_error("read", path);
  return std::unique_ptr<Source>(std::make_unique<FileSource>(std::move(file), path));
}

Result<std::unique_ptr<Sink>> create_file(const std::string& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return last_error("write", path);
  return std::unique_ptr<Sink>(std::make_unique<FileSink>(std::move(file), path));
}

Result<int64_t> pour(Source& from, Sink& to, const std::function<Status(int64_t)>& on_bytes) {
  std::vector<char> buffer(kPieceBytes);
  for (int64_t total = 0;;) {
    const auto count = from.read(buffer);
    QUORATE_TRY(count);
    if (*count == 0) return total;
    QUORATE_TRY(to.write({buffer.data(), *count}));
    total += static_cast<int64_t>(*count);
    QUORATE_TRY(on_bytes(static_cast<int64_t>(*count)));
  }
}

}  // namespace quorate::maintenance
