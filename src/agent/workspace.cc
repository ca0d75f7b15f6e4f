#include "agent/workspace.h"

#include <unistd.h>

#include <filesystem>

#include "lib/base/files.h"
#include "lib/net/address.h"
#include "lib/pki/pki.h"

namespace quorate::agent {

Result<Workspace> Workspace::create(const std::string& scratch_directory) {
  namespace fs = std::filesystem;
  Workspace workspace;
  std::error_code error;
  const fs::path scratch = fs::canonical(scratch_directory, error);
  if (error) return Error{Code::FileError, "open " + scratch_directory, error.message()};
  workspace.path_ = scratch / "private";
  if (!net::unix_address(workspace.socket())) {
    return Error{Code::FileError, "create " + workspace.path_, "the path is too long for a socket"};
  }
  fs::remove_all(workspace.path_, error);
  if (!error) fs::create_directory(workspace.path_, error);
  if (!error) fs::permissions(workspace.path_, fs::perms::owner_all, error);
  if (error) return Error{Code::FileError, "create " + workspace.path_, error.message()};
  return workspace;
}

Status Workspace::write(const Files& files) const {
  for (const auto& [name, content] : files) QUORATE_TRY(write_file_durably(path_ + "/" + name, content));
  return {};
}

Status Workspace::write_leaves(Record record) const {
  if (record.joining && record.client) {
    const auto decoy = pki::make_self_signed({.common_name = "a learner serves no client",
                                              .server = true,
                                              .not_before = wall_clock(),
                                              .not_after = wall_clock() + 1h});
    QUORATE_TRY(decoy);
    std::tie(record.client->serving_pem, record.client->key_pem) = std::pair(decoy->certificate, decoy->key);
  }
  return write(leaf_files(record));
}

void Workspace::remove_socket() const { unlink(socket().c_str()); }

}  // namespace quorate::agent
