#include "backup/stores/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "lib/base/files.h"
#include "lib/pki/digest.h"

namespace quorate::stores {
namespace {

Error file_error(const char* verb, const std::string& path, int number = errno) {
  Code code = Code::StoreError;
  if (number == ENOSPC || number == EDQUOT || number == EFBIG) code = Code::StoreFull;
  if (number == EACCES || number == EPERM || number == EROFS) code = Code::StoreRefused;
  return {code, verb + (" " + path), std::generic_category().message(number)};
}

Status check_running(const std::stop_token& stop, const char* verb, const std::string& path) {
  if (stop.stop_requested()) return Error{Code::Cancelled, verb + (" " + path), "it was stopped"};
  return {};
}

bool is_absent(int number) { return number == ENOENT || number == ENOTDIR; }

std::string parent_of(const std::string& path) { return path.substr(0, std::max<size_t>(path.rfind('/'), 1)); }

Status sync_folder(const std::string& path) {
  const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems cannot sync a directory, and need not.
  if (!folder || (fsync(folder.number()) != 0 && errno != EINVAL)) return file_error("sync", path);
  return {};
}

Status make_folders(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return {};
  QUORATE_TRY(make_folders(parent_of(path)));
  if (mkdir(path.c_str(), 0770) != 0 && errno != EEXIST) return file_error("make the directory", path);
  return sync_folder(parent_of(path));
}

class FileSource final : public Source {
 public:
  FileSource(Descriptor file, std::string path, std::stop_token stop)
      : file_(std::move(file)), path_(std::move(path)), stop_(std::move(stop)) {}

  Result<size_t> read(std::span<char> buffer) override {
    while (true) {
      QUORATE_TRY(check_running(stop_, "read", path_));
      const ssize_t count = ::read(file_.number(), buffer.data(), buffer.size());
      if (count >= 0) return static_cast<size_t>(count);
      if (errno != EINTR) return file_error("read", path_);
    }
  }

 private:
  Descriptor file_;
  std::string path_;
  std::stop_token stop_;
};

class FileSink final : public Sink {
 public:
  FileSink(Descriptor file, std::string draft, std::string path, std::stop_token stop)
      : file_(std::move(file)), draft_(std::move(draft)), path_(std::move(path)), stop_(std::move(stop)) {}
  ~FileSink() override {
    if (!finished_) unlink(draft_.c_str());
  }

  Status write(std::string_view bytes) override {
    if (health_) health_ = append(bytes);
    return health_;
  }

  Status finish() override {
    if (health_ && !finished_) health_ = publish();
    return health_;
  }

 private:
  Status append(std::string_view bytes) {
    if (finished_) return Error{Code::StoreError, "write " + path_, "it is already finished"};
    QUORATE_TRY(check_running(stop_, "write", path_));
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
      if (count > 0) bytes.remove_prefix(count);
      if (count < 0 && errno != EINTR) return file_error("write", path_);
    }
    return {};
  }

  Status publish() {
    QUORATE_TRY(check_running(stop_, "write", path_));
    if (fsync(file_.number()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) return file_error("write", path_);
    finished_ = true;
    return sync_folder(parent_of(path_));
  }

  Descriptor file_;
  std::string draft_;
  std::string path_;
  std::stop_token stop_;
  Status health_;  // after a failed write the file has a hole, and must never be finished
  bool finished_ = false;
};

class Directory final : public Store {
 public:
  Directory(std::string root, bool may_be_absent, std::stop_token stop)
      : root_(std::move(root)), may_be_absent_(may_be_absent), stop_(std::move(stop)) {}

  Result<std::vector<Entry>> list(const std::string& prefix) override {
    std::vector<Entry> files;
    QUORATE_TRY(visit(prefix, [&](Entry& file) {
      files.push_back(std::move(file));
      return Status();
    }));
    std::ranges::sort(files, {}, &Entry::key);
    return files;
  }

  Status visit(const std::string& prefix, const Visitor& visitor) override {
    QUORATE_TRY(check_root("list"));
    return walk("", prefix, [&](Entry& file) { return file.key.ends_with(kDraftSuffix) ? Status() : visitor(file); });
  }

  Result<std::unique_ptr<Source>> open(const std::string& key) override {
    const std::string path = path_of(key);
    QUORATE_TRY(check_running(stop_, "read", path));
    // Opening a named pipe would otherwise wait for its writer.
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && !is_absent(errno)) return file_error("read", path);
    struct stat facts{};
    if (!file || fstat(file.number(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
      QUORATE_TRY(check_root("read"));
      return Error{Code::NotFound, "read " + path, "there is no such file"};
    }
    return std::unique_ptr<Source>(std::make_unique<FileSource>(std::move(file), path, stop_));
  }

  Result<std::unique_ptr<Sink>> create(const std::string& key) override {
    const std::string path = path_of(key);
    QUORATE_TRY(check_running(stop_, "write", path));
    const std::string draft = path + "." + pki::random_hex(6) + std::string(kDraftSuffix);
    // A removal elsewhere may take a new, empty directory away again.
    for (int attempts_left = 5;; --attempts_left) {
      const Status made = make_folders(parent_of(path));
      Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660));
      if (file) return std::unique_ptr<Sink>(std::make_unique<FileSink>(std::move(file), draft, path, stop_));
      if (errno != ENOENT || attempts_left == 0) return made ? file_error("write", path) : made.error();
    }
  }

  Status remove(const std::string& key) override {
    const std::string path = path_of(key);
    QUORATE_TRY(check_running(stop_, "remove", path));
    if (unlink(path.c_str()) != 0) {
      return is_absent(errno) || errno == EISDIR ? Status() : file_error("remove", path);
    }
    std::string folder = parent_of(path);
    while (folder.size() > root_.size() && rmdir(folder.c_str()) == 0) folder = parent_of(folder);
    return {};
  }

  Status sweep(const std::string& prefix, Time before) override {
    return walk("", prefix, [&](const Entry& file) {
      return file.key.ends_with(kDraftSuffix) && file.modified < before ? remove(file.key) : Status();
    });
  }

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const { return root_ + (root_ == "/" ? "" : "/") + key; }

  Status check_root(const char* verb) const {
    if (access(root_.c_str(), F_OK) == 0) return {};
    if (!is_absent(errno)) return file_error(verb, root_);
    if (may_be_absent_) return {};
    return Error{Code::StoreMissing, verb + (" " + root_), "there is no such directory"};
  }

  // `folder` is empty or ends with a slash. What vanishes meanwhile is left out.
  Status walk(const std::string& folder, const std::string& prefix, const Visitor& visitor) const {
    QUORATE_TRY(check_running(stop_, "list", root_));
    // Most names of a large folder are only passed over, which std::filesystem makes slow.
    const std::unique_ptr<DIR, int (*)(DIR*)> names(opendir(path_of(folder).c_str()), closedir);
    if (!names) return is_absent(errno) ? Status() : file_error("list", path_of(folder));
    std::string key;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this call's own
    for (const dirent* next = nullptr; errno = 0, (next = readdir(names.get())) != nullptr;) {
      const std::string_view name = next->d_name;
      key.assign(folder).append(name);
      const bool leads_to_prefix = prefix.starts_with(key) && prefix[key.size()] == '/';
      // A volume's own lost+found is for root alone.
      if (name == "." || name == ".." || key == "lost+found" || (!key.starts_with(prefix) && !leads_to_prefix))
        continue;
      const std::string path = path_of(key);
      struct stat facts{};
      if (stat(path.c_str(), &facts) != 0) {
        if (is_absent(errno) || errno == ELOOP) continue;
        return file_error("list", path);
      }
      std::error_code ignored;
      if (S_ISDIR(facts.st_mode) && !std::filesystem::is_symlink(path, ignored))
        QUORATE_TRY(walk(key + "/", prefix, visitor));
      if (S_ISREG(facts.st_mode) && key.starts_with(prefix)) {
        const Duration modified(facts.st_mtim.tv_sec * 1000 + facts.st_mtim.tv_nsec / 1'000'000);
        Entry file{key, facts.st_size, Time(modified)};
        QUORATE_TRY(visitor(file));
      }
    }
    return errno == 0 || is_absent(errno) ? Status() : file_error("list", path_of(folder));
  }

  const std::string root_;
  const bool may_be_absent_;
  const std::stop_token stop_;
};

}  // namespace

std::shared_ptr<Store> open_directory(std::string root, bool may_be_absent, std::stop_token stop) {
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();
  return std::make_shared<Directory>(std::move(root), may_be_absent, std::move(stop));
}

}  // namespace quorate::stores
