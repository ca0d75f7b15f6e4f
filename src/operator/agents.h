#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "agent/protocol/connection.h"

namespace quorate::operate {

// The lines to one cluster's agents. Only connect() may not run beside another call.
class Agents {
 public:
  explicit Agents(std::function<void()> on_report, std::function<void()> on_silent_peer = {})
      : on_report_(std::move(on_report)), on_silent_peer_(std::move(on_silent_peer)) {}

  // Keeps exactly these lines, by member. It waits its turn while many are being dialled.
  void connect(const std::map<std::string, protocol::Target>& targets);
  // Null if the member has no address.
  [[nodiscard]] protocol::AgentConnection* connection(const std::string& member) const;
  // The line is so new that its silence means nothing.
  [[nodiscard]] bool is_dialling(const std::string& member, Time now) const;

 private:
  struct Line {
    Time opened;
    std::unique_ptr<protocol::AgentConnection> connection;
  };

  std::function<void()> on_report_;
  std::function<void()> on_silent_peer_;
  std::map<std::string, Line> lines_;
};

}  // namespace quorate::operate
