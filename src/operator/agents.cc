#include "operator/agents.h"

#include <condition_variable>
#include <mutex>

namespace quorate::operate {
namespace {

constexpr Duration kTimeToDial = 3s;

// A new leader dials every agent. All at once, the handshakes would time out, and whole members would look silent.
class Turnstile {
 public:
  uint64_t enter() {
    std::unique_lock lock(mutex_);
    while (inside_.size() >= kMostAtOnce) {
      const auto [oldest, ends] = *inside_.begin();
      if (has_room_.wait_until(lock, ends) == std::cv_status::timeout) inside_.erase(oldest);
    }
    inside_[++last_ticket_] = std::chrono::steady_clock::now() + kLongestTurn;
    return last_ticket_;
  }

  void leave(uint64_t ticket) {
    const std::scoped_lock lock(mutex_);
    if (inside_.erase(ticket) > 0) has_room_.notify_one();
  }

 private:
  static constexpr size_t kMostAtOnce = 16;
  static constexpr Duration kLongestTurn = 1s;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::map<uint64_t, std::chrono::steady_clock::time_point> inside_;
  uint64_t last_ticket_ = 0;
};

Turnstile& dialling() {
  static Turnstile turnstile;
  return turnstile;
}

}  // namespace

void Agents::connect(const std::map<std::string, protocol::Target>& targets) {
  std::erase_if(lines_, [&](const auto& line) {
    const auto wanted = targets.find(line.first);
    return wanted == targets.end() || wanted->second != line.second.connection->target();
  });
  for (const auto& [member, target] : targets) {
    if (lines_.contains(member)) continue;
    const auto on_change = [tell = on_report_, ticket = dialling().enter()] {
      dialling().leave(ticket);
      tell();
    };
    lines_[member] = {wall_clock(), std::make_unique<protocol::AgentConnection>(target, on_change, on_silent_peer_)};
  }
}

protocol::AgentConnection* Agents::connection(const std::string& member) const {
  const auto line = lines_.find(member);
  return line == lines_.end() ? nullptr : line->second.connection.get();
}

bool Agents::is_dialling(const std::string& member, Time now) const {
  const auto line = lines_.find(member);
  return line != lines_.end() && now - line->second.opened < kTimeToDial && !line->second.connection->latest();
}

}  // namespace quorate::operate
