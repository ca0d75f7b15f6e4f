#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace quorate::metrics {

// What a /metrics page said at one time.
class Scrape {
 public:
  Scrape() = default;
  // Keeps the series whose names begin with `stem`.
  explicit Scrape(std::string_view page, std::string_view stem = {});

  // Of the series of this name whose labels hold `label`, which is such as To="8e9e".
  [[nodiscard]] double sum(const std::string& name, std::string_view label = {}) const;
  [[nodiscard]] bool has(const std::string& name) const { return series_.contains(name); }
  // The bound of the histogram's bucket that this share of the samples is within. Past the last, it is that one's.
  [[nodiscard]] std::optional<double> quantile(const std::string& name, double share,
                                               std::string_view label = {}) const;
  // What the counters and histograms have gained. One that is lower has begun again, and counts whole.
  [[nodiscard]] Scrape since(const Scrape& earlier) const;

 private:
  std::map<std::string, std::map<std::string, double>> series_;  // by name, and then by labels
};

}  // namespace quorate::metrics
