#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/result.h"
#include "lib/base/stream.h"
#include "lib/base/time.h"

namespace quorate::fuzz {

// Each target defines these two.
std::vector<std::string> seeds();
void check(std::string_view input);

// These end the process with a finding.
void require(bool holds, std::string_view claim);
void require_success(const Status& status);
// Passes for a success too.
void require_refusal_among(const Status& status, std::initializer_list<Code> codes);
// Status holds times as text, so a reader must give none that does not read back.
void require_writable(Time time);

template <typename T>
T required(Result<T> result) {
  require_success(result);
  return *std::move(result);
}

// 0 if there is none.
uint8_t take_byte(std::string_view& input);
std::vector<std::string_view> split(std::string_view input, std::string_view separator);

// Gives bytes that it does not own, at most `piece` at a time.
class Pieces final : public Source {
 public:
  explicit Pieces(std::string_view bytes, size_t piece = std::string_view::npos) : bytes_(bytes), piece_(piece) {}
  Result<size_t> read(std::span<char> buffer) override;

 private:
  std::string_view bytes_;
  size_t piece_;
};

class Collector final : public Sink {
 public:
  explicit Collector(std::string& bytes) : bytes_(bytes) {}
  Status write(std::string_view bytes) override;
  Status finish() override { return {}; }

 private:
  std::string& bytes_;
};

// Reads `piece` bytes at a time, and stops after `limit`.
Result<std::string> drain(Source& source, size_t piece = 4096, size_t limit = 4 << 20);

// The content of each file under a folder of tests/data whose name begins so.
std::vector<std::string> samples(const std::string& folder, std::string_view name_prefix);

}  // namespace quorate::fuzz
