#include "api/values.h"

#include <array>
#include <charconv>
#include <cmath>

#include "lib/base/format.h"

namespace quorate::api {
namespace {

struct Suffix {
  std::string_view text;
  int64_t factor;
};

constexpr std::array<Suffix, 5> kBinary{
    {{"Pi", kGibibyte << 20}, {"Ti", kGibibyte << 10}, {"Gi", kGibibyte}, {"Mi", kMebibyte}, {"Ki", 1024}}};
constexpr std::array<Suffix, 6> kDecimal{{{"P", 1'000'000'000'000'000},
                                          {"T", 1'000'000'000'000},
                                          {"G", 1'000'000'000},
                                          {"M", 1'000'000},
                                          {"k", 1000},
                                          {"", 1}}};
constexpr double kLargest = 4e18;

int64_t factor_of(std::string_view suffix) {
  for (const Suffix& known : kBinary) {
    if (known.text == suffix) return known.factor;
  }
  for (const Suffix& known : kDecimal) {
    if (known.text == suffix) return known.factor;
  }
  return 0;
}

}  // namespace

Result<Quantity> parse_quantity(std::string_view text) {
  double number = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), number);
  const double bytes = number * static_cast<double>(factor_of({rest, text.end()}));
  const bool in_range = bytes >= 1 && bytes < kLargest;  // false for NaN too
  if (failure != std::errc() || !in_range) {
    return Error{Code::InvalidQuantity, "", format("\"{}\" is not a size such as 8Gi", shorten(text, 40))};
  }
  return Quantity{std::llround(bytes)};
}

std::string format_quantity(Quantity quantity) {
  for (const Suffix& suffix : kBinary) {
    if (quantity.bytes > 0 && quantity.bytes % suffix.factor == 0) {
      return format("{}{}", quantity.bytes / suffix.factor, suffix.text);
    }
  }
  return std::to_string(quantity.bytes);
}

std::string approximate_size(int64_t bytes) {
  for (const Suffix& suffix : kBinary) {
    if (bytes >= suffix.factor) {
      return format("{:.1f}{}", static_cast<double>(bytes) / static_cast<double>(suffix.factor), suffix.text);
    }
  }
  return std::to_string(bytes);
}

std::string hex_id(uint64_t id) { return format("{:x}", id); }

}  // namespace quorate::api
