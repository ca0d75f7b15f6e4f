#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "api/commands.h"
#include "api/source.h"
#include "lib/base/result.h"

namespace quorate::agent {

// The way to a running etcd that is not Quorate's. Safe to use from any thread.
class Source {
 public:
  // For a URL that cannot be reached, the address of a tunnel to it.
  using Detours = std::map<std::string, std::string>;
  explicit Source(Detours detours = {}) : detours_(std::move(detours)) {}

  // Asks the endpoints, and then any other member that they name. Gives `command` to the leader, which alone can
  // promote with auth on. Fails with SourceUnreachable, or as Commands::run() does.
  Result<api::SourceReport> call(const api::SourceAccess& access, const std::optional<api::Command>& command = {});

 private:
  struct Visit;

  Result<Visit> visit(const api::SourceAccess& access, const std::string& url);
  std::vector<Result<Visit>> visit_all(const api::SourceAccess& access, const std::vector<std::string>& urls);

  const Detours detours_;
  std::mutex mutex_;
  std::map<std::string, std::string> tokens_;  // by URL; logging in costs etcd a slow hash and a write
};

}  // namespace quorate::agent
