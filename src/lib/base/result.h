#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "lib/base/code.h"

namespace quorate {

// A failure that callers handle. No field ever holds a key or a token.
struct Error {
  Code code = Code::None;
  std::string operation;  // what was tried, such as "create pods ns/name"
  std::string cause;

  [[nodiscard]] std::string message() const { return operation.empty() ? cause : operation + ": " + cause; }
  bool operator==(const Error&) const = default;
};

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  [[nodiscard]] bool ok() const { return state_.index() == 0; }
  explicit operator bool() const { return ok(); }
  [[nodiscard]] bool failed_with(Code code) const { return !ok() && error().code == code; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }

 private:
  std::variant<T, Error> state_;
};

// The outcome of work that yields no value. `return {};` is success.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}
  template <typename T>
  Status(const Result<T>& result) {
    if (!result) error_ = result.error();
  }

  [[nodiscard]] bool ok() const { return !error_; }
  explicit operator bool() const { return ok(); }
  [[nodiscard]] bool failed_with(Code code) const { return error_ && error_->code == code; }
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace quorate

// Returns the error of a failed Result or Status from the calling function.
#define QUORATE_TRY(...)                                                                         \
  do {                                                                                           \
    if (const auto& quorate_tried = (__VA_ARGS__); !quorate_tried) return quorate_tried.error(); \
  } while (false)
