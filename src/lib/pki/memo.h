#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "lib/base/result.h"
#include "lib/pki/digest.h"

namespace quorate::pki {

// OpenSSL 3 takes about a millisecond to parse a key, and the operator asks about the same ones in every round.
template <typename Answer>
class Memo {
 public:
  template <typename Work>
  Answer recall(std::string_view input, const Work& work) {
    std::string key = sha256(input);
    std::unique_lock lock(mutex_);
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
    lock.unlock();
    Answer answer = work();
    lock.lock();
    if (answers_.size() >= kMostAnswers) answers_.clear();
    answers_.emplace(std::move(key), answer);
    return answer;
  }

 private:
  static constexpr size_t kMostAnswers = 32768;

  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

}  // namespace quorate::pki
