#include "agent/protocol/fencing_tokens.h"

namespace quorate::protocol {

uint64_t FencingTokens::begin(Duration patience) {
  std::unique_lock lock(mutex_);
  const uint64_t fencing_token = ++latest_;
  has_left_.wait_for(lock, patience, [this] { return at_work_ == 0; });
  return fencing_token;
}

Status FencingTokens::admit(std::optional<uint64_t> fencing_token, const std::function<Status()>& work) {
  std::unique_lock lock(mutex_);
  if (fencing_token && *fencing_token != latest_)
    return Error{Code::EtcdNotReady, "take a call", "it rests on an outdated report"};
  ++at_work_;
  lock.unlock();
  Status outcome = work();
  lock.lock();
  --at_work_;
  has_left_.notify_all();
  return outcome;
}

}  // namespace quorate::protocol
