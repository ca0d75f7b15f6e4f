#pragma once

#include <string>

#include "agent/launch.h"

namespace quorate::agent {

// The private directory in memory in which etcd runs. It holds etcd's socket and its copies of keys.
class Workspace {
 public:
  // Discards what an earlier agent left there.
  static Result<Workspace> create(const std::string& scratch_directory);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string socket() const { return path_ + "/" + kSocketName; }
  // Each file changes atomically.
  Status write(const Files& files) const;
  // A killed etcd leaves its socket behind, and the next could not listen.
  void remove_socket() const;

 private:
  std::string path_;
};

}  // namespace quorate::agent
