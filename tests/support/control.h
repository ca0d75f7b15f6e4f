#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <thread>

#include "agent/protocol/connection.h"
#include "lib/base/files.h"
#include "lib/pki/pki.h"

// For tests of either end of a Link. A failure throws, which ends the test with its message.
namespace quorate::test {

// Only a failing test ever waits this long.
inline constexpr Duration kPatience = 60s;

inline void must(const Status& status) {
  if (!status) throw std::runtime_error(name_of(status.error().code) + ": " + status.error().message());
}

template <typename T>
T must(Result<T> result) {
  must(Status(result));
  return *std::move(result);
}

inline std::string code_of(const Status& status) { return status ? "ok" : name_of(status.error().code); }

// Repeats `attempt` until it succeeds.
inline void eventually(const std::function<Status()>& attempt) {
  const auto end = std::chrono::steady_clock::now() + kPatience;
  for (Status outcome = attempt(); !outcome; outcome = attempt()) {
    if (std::chrono::steady_clock::now() > end) must(outcome);
    std::this_thread::sleep_for(20ms);
  }
}

inline api::Report await_report(const protocol::AgentConnection& link, const std::string& what,
                                const std::function<bool(const api::Report&)>& holds) {
  api::Report report;
  eventually([&]() -> Status {
    auto latest = link.latest();
    QUORATE_TRY(latest);
    report = *std::move(latest);
    if (holds(report)) return {};
    return Error{Code::Timeout, what,
                 "state " + std::to_string(static_cast<int>(report.state)) + " " + report.last_error};
  });
  return report;
}

// The first failure of the link that has this code and is an answer.
inline Error await_failure(const protocol::AgentConnection& link, Code code) {
  Error error;
  eventually([&]() -> Status {
    const auto latest = link.latest();
    if (latest) return Error{Code::Timeout, "await " + name_of(code), "the agent reports"};
    error = latest.error();
    return error.code == code && error.cause != "no answer yet" ? Status() : error;
  });
  return error;
}

class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = "/tmp/quorate-test-XXXXXX";
};

inline pki::KeyPair make_ca(const std::string& name) {
  return must(pki::make_ca(name, wall_clock() - 1h, wall_clock() + 100h));
}

inline pki::KeyPair make_caller(const pki::KeyPair& ca) {
  return must(pki::issue(
      ca, {.common_name = "caller", .client = true, .not_before = wall_clock() - 1h, .not_after = wall_clock() + 10h}));
}

}  // namespace quorate::test
