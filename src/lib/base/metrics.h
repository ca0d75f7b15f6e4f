#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/base/time.h"

// Prometheus's text format.
namespace quorate::metrics {

inline constexpr const char* kMediaType = "text/plain; version=0.0.4";

// It refers to its text, which is literal. A name that ends with _total is a counter's, and any other a gauge's.
struct Family {
  std::string_view name;
  std::string_view help;
};

using Labels = std::vector<std::pair<std::string_view, std::string>>;

struct Sample {
  Sample(Family of, const Labels& labels, double value);
  Sample(Family of, const Labels& labels, int64_t value) : Sample(of, labels, static_cast<double>(value)) {}
  Sample(Family of, const Labels& labels, int value) : Sample(of, labels, static_cast<double>(value)) {}
  Sample(Family of, const Labels& labels, bool value) : Sample(of, labels, value ? 1.0 : 0.0) {}
  // As seconds since 1970.
  Sample(Family of, const Labels& labels, Time value)
      : Sample(of, labels, std::chrono::duration<double>(value.time_since_epoch()).count()) {}

  Family family;
  std::string rest;  // of its line, after the name
};

std::string render(std::vector<Sample> samples);

}  // namespace quorate::metrics
