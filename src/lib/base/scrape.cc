#include "lib/base/scrape.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cmath>

namespace quorate::metrics {

Scrape::Scrape(std::string_view page, std::string_view stem) {
  for (const absl::string_view piece : absl::StrSplit(absl::string_view(page.data(), page.size()), '\n')) {
    const std::string_view line(piece.data(), piece.size());
    const size_t gap = line.rfind(' ');
    double value = 0;
    if (!line.starts_with(stem) || line.starts_with('#') || gap == std::string_view::npos ||
        !absl::SimpleAtod(piece.substr(gap + 1), &value))
      continue;
    const size_t labels = std::min(line.find('{'), gap);
    series_[std::string(line.substr(0, labels))][std::string(line.substr(labels, gap - labels))] = value;
  }
}

double Scrape::sum(const std::string& name, std::string_view label) const {
  double total = 0;
  if (!has(name)) return total;
  for (const auto& [labels, value] : series_.at(name)) {
    if (labels.find(label) != std::string::npos) total += value;
  }
  return total;
}

std::optional<double> Scrape::quantile(const std::string& name, double share, std::string_view label) const {
  constexpr std::string_view kBound = "le=\"";
  const double count = sum(name + "_count", label);
  if (count <= 0 || !has(name + "_bucket")) return std::nullopt;
  std::map<double, double> within;
  for (const auto& [labels, value] : series_.at(name + "_bucket")) {
    const size_t at = labels.rfind(kBound);
    if (at == std::string::npos || labels.find(label) == std::string::npos) continue;
    if (const double bound = std::strtod(&labels[at + kBound.size()], nullptr); std::isfinite(bound))
      within[bound] += value;
  }
  for (const auto& [bound, samples] : within) {
    if (samples >= share * count) return bound;
  }
  return within.empty() ? std::nullopt : std::optional(within.rbegin()->first);
}

Scrape Scrape::since(const Scrape& earlier) const {
  Scrape gained = *this;
  for (auto& [name, samples] : gained.series_) {
    if (!earlier.has(name)) continue;
    const auto& before = earlier.series_.at(name);
    for (auto& [labels, value] : samples) {
      if (const auto old = before.find(labels); old != before.end() && old->second <= value) value -= old->second;
    }
  }
  return gained;
}

}  // namespace quorate::metrics
