#include "agent/workspace.h"

#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "net/address.h"

namespace quorate::agent {

Result<Workspace> Workspace::create(const std::string& scratch_directory) {
  namespace fs = std::filesystem;
  Workspace workspace;
  std::error_code error;
  const fs::path scratch = fs::canonical(scratch_directory, error);
  if (error) return Error{"FileError", "open " + scratch_directory, error.message()};
  workspace.path_ = scratch / "private";
  if (!net::unix_address(workspace.socket())) {
    return Error{"FileError", "create " + workspace.path_, "the path is too long for a socket"};
  }
  fs::remove_all(workspace.path_, error);
  if (!error) fs::create_directory(workspace.path_, error);
  if (!error) fs::permissions(workspace.path_, fs::perms::owner_all, error);
  if (error) return Error{"FileError", "create " + workspace.path_, error.message()};
  return workspace;
}

Status Workspace::write(const Files& files) const {
  for (const auto& [name, content] : files) QUORATE_TRY(write_file_durably(path_ + "/" + name, content));
  return {};
}

void Workspace::remove_socket() const { unlink(socket().c_str()); }

}  // namespace quorate::agent
