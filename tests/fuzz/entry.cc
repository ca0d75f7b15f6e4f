#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "fuzz/target.h"
#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate::fuzz {

void require(bool holds, std::string_view claim) {
  if (holds) return;
  std::fputs(format("not true: {}\n", claim).c_str(), stderr);
  std::abort();
}

void require_success(const Status& status) { require_refusal_among(status, {}); }

void require_refusal_among(const Status& status, std::initializer_list<Code> codes) {
  if (status) return;
  for (const Code code : codes) {
    if (status.failed_with(code)) return;
  }
  require(false, format("it does not fail with {}: {}", name_of(status.error().code), status.error().message()));
}

void require_writable(Time time) {
  require(required(parse_time(format_exact_time(time))) == time, "a time reads back the same");
}

uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

std::vector<std::string_view> split(std::string_view input, std::string_view separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const size_t end = input.find(separator);
    parts.push_back(input.substr(0, end));
    if (end == std::string_view::npos) return parts;
    input.remove_prefix(end + separator.size());
  }
}

Result<size_t> Pieces::read(std::span<char> buffer) {
  const size_t count = bytes_.copy(buffer.data(), std::min(buffer.size(), piece_));
  bytes_.remove_prefix(count);
  return count;
}

Status Collector::write(std::string_view bytes) {
  bytes_ += bytes;
  return {};
}

Result<std::string> drain(Source& source, size_t piece, size_t limit) {
  std::string bytes;
  for (std::vector<char> buffer(piece); bytes.size() < limit;) {
    const auto count = source.read(std::span(buffer).first(std::min(piece, limit - bytes.size())));
    QUORATE_TRY(count);
    if (*count == 0) break;
    bytes.append(buffer.data(), *count);
  }
  return bytes;
}

std::vector<std::string> samples(const std::string& folder, std::string_view name_prefix) {
  std::vector<std::string> contents;
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests/data/" + folder)) {
    if (file.is_regular_file() && file.path().filename().string().starts_with(name_prefix)) {
      contents.push_back(required(read_file(file.path())));
    }
  }
  require(!contents.empty(), "there are samples in " + folder);
  return contents;
}

}  // namespace quorate::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* folder = std::getenv("QUORATE_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : quorate::fuzz::seeds()) {
    quorate::fuzz::require_success(quorate::write_file_durably(quorate::format("{}/seed-{}", folder, ++number), seed));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  quorate::fuzz::check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
