#include "lib/etcd/answers.h"

#include <charconv>

namespace quorate::etcd {
namespace {

uint64_t number_after(std::string_view text, std::string_view label, int base) {
  uint64_t number = 0;
  if (const size_t at = text.find(label); at != std::string_view::npos) {
    std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number, base);
  }
  return number;
}

}  // namespace

std::optional<Alarm> parse_alarm(std::string_view error) {
  const uint64_t member = number_after(error, "memberID:", 10);
  if (error.find("alarm:NOSPACE") != std::string_view::npos) return Alarm{member, Alarm::Kind::NoSpace};
  if (error.find("alarm:CORRUPT") != std::string_view::npos) return Alarm{member, Alarm::Kind::Corrupt};
  return std::nullopt;
}

std::set<uint64_t> parse_connected_peers(std::string_view metrics) {
  constexpr std::string_view kGauge = "\netcd_network_active_peers{";
  std::set<uint64_t> peers;
  for (size_t at = metrics.find(kGauge); at != std::string_view::npos; at = metrics.find(kGauge, at + 1)) {
    const std::string_view line = metrics.substr(at, metrics.find('\n', at + 1) - at);
    if (number_after(line, "} ", 10) > 0) peers.insert(number_after(line, "Remote=\"", 16));
  }
  return peers;
}

std::optional<uint64_t> parse_auth_revision(std::string_view metrics) {
  constexpr std::string_view kGauge = "\netcd_debugging_auth_revision ";
  const size_t at = metrics.find(kGauge);
  if (at == std::string_view::npos) return std::nullopt;
  // A large one is written with an exponent.
  double revision = 0;
  std::from_chars(metrics.data() + at + kGauge.size(), metrics.data() + metrics.size(), revision);
  return static_cast<uint64_t>(revision);
}

}  // namespace quorate::etcd
