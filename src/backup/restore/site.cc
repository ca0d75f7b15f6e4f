#include "backup/restore/site.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderName = ".quorate-restore";

Error failure(const fs::path& directory, std::string cause) {
  return {Code::RestoreFailed, "restore into " + directory.string(), std::move(cause)};
}

std::error_code last_error() { return {errno, std::generic_category()}; }

Status check_empty(const fs::path& directory) {
  std::error_code error;
  for (fs::directory_iterator next(directory, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    const fs::path name = next->path().filename();
    if (name != "lost+found" && name != kFolderName) {
      return failure(directory, "it is not empty: it holds " + name.string());
    }
  }
  if (error) return failure(directory, error.message());
  return {};
}

// The kernel lets go of the lock when its holder dies, which tells a killed run's folder from one in use.
Result<Descriptor> lock_and_clear(const fs::path& directory, const fs::path& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!lock) return failure(directory, "open " + folder.string() + ": " + last_error().message());
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return failure(directory, "another restore is writing it");
  }
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error)) {
    fs::remove_all(next->path(), error);
    if (error) break;
  }
  if (error) return failure(directory, "clear " + folder.string() + ": " + error.message());
  return lock;
}

std::error_code sync(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some network file systems cannot sync a directory, and need not.
  return !file || (fsync(file.number()) != 0 && errno != EINVAL) ? last_error() : std::error_code();
}

std::error_code sync_tree(const fs::path& root) {
  std::error_code error;
  for (fs::recursive_directory_iterator next(root, error); !error && next != end(next); next.increment(error)) {
    if (const std::error_code failed = sync(next->path())) return failed;
  }
  return error ? error : sync(root);
}

}  // namespace

Result<Site> Site::claim(const std::string& directory) {
  std::error_code error;
  fs::path path = fs::absolute(directory, error);
  if (!error) path = fs::weakly_canonical(path, error);
  if (error) return failure(directory, error.message());
  if (!path.has_filename()) path = path.parent_path();

  // One that exists may be a mount point, which cannot be replaced and whose parent may be read-only.
  const bool exists = fs::exists(path, error);
  const fs::path beside = path.parent_path() / ("." + path.filename().string() + kFolderName);
  const fs::path folder = exists ? path / kFolderName : beside;
  if (exists && fs::exists(beside, error) && lock_and_clear(path, beside)) fs::remove(beside, error);
  if (exists) {
    const Status empty = check_empty(path);
    // A run that was killed at its very end has left its folder beside whole data.
    if (!empty && lock_and_clear(path, folder)) fs::remove(folder, error);
    QUORATE_TRY(empty);
  }

  fs::create_directories(folder.parent_path(), error);
  if (!error && mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) error = last_error();
  if (error) return failure(path, "make " + folder.string() + ": " + error.message());
  auto lock = lock_and_clear(path, folder);
  QUORATE_TRY(lock);
  return Site(path, folder, std::move(*lock));
}

Site::~Site() {
  std::error_code ignored;
  if (lock_) fs::remove_all(folder_, ignored);
}

Status Site::publish() const {
  // All of etcd's data is in `member`, so moving that alone is as good as moving the whole.
  const bool is_inside = folder_.parent_path() == directory_;
  const fs::path from = is_inside ? draft() / "member" : draft();
  const fs::path to = is_inside ? directory_ / "member" : directory_;
  std::error_code error = sync_tree(draft());
  if (!error) fs::rename(from, to, error);
  if (!error) error = sync(to.parent_path());
  if (error) return failure(directory_, error.message());
  return {};
}

}  // namespace quorate::restore
