#include "api/cluster_spec.h"

#include <algorithm>
#include <charconv>

#include "api/names.h"
#include "lib/base/format.h"

namespace quorate::api {
namespace {

Duration time_of_day(const std::string& text) {
  int hours = 0;
  int minutes = 0;
  if (text.size() != 5) return {};
  std::from_chars(text.data(), text.data() + 2, hours);
  std::from_chars(text.data() + 3, text.data() + 5, minutes);
  return std::chrono::hours(hours) + std::chrono::minutes(minutes);
}

bool covers(const Window& window, Time now) {
  // A window that opened on an earlier day may still be open.
  for (int days_ago = 0; days_ago <= 7; ++days_ago) {
    const auto day = std::chrono::floor<std::chrono::days>(now) - std::chrono::days(days_ago);
    const auto weekday = static_cast<Weekday>(std::chrono::weekday(day).c_encoding());
    if (!window.days.empty() && std::ranges::count(window.days, weekday) == 0) continue;
    const Time opens = day + time_of_day(window.start);
    if (opens <= now && now - opens < window.duration) return true;
  }
  return false;
}

}  // namespace

std::string NodesHost::selector_text() const {
  if (!selector) return "node-role.kubernetes.io/control-plane";
  std::vector<std::string> terms;
  terms.reserve(selector->match_labels.size() + selector->match_expressions.size());
  for (const auto& [key, value] : selector->match_labels) terms.push_back(format("{}={}", key, value));
  for (const auto& [key, relation, values] : selector->match_expressions) {
    if (relation == LabelOperator::In || relation == LabelOperator::NotIn) {
      terms.push_back(format("{} {} ({})", key, relation == LabelOperator::In ? "in" : "notin", join(values, ",")));
    } else {
      terms.push_back(relation == LabelOperator::Exists ? key : "!" + key);
    }
  }
  return join(terms, ",");
}

Quantity ClusterSpec::quota(Quantity disk_size) const {
  // etcd's own advice.
  constexpr int64_t kLargestDefault = 8 * kGibibyte;
  const int64_t room = is_in_pods() ? hosts.pods.storage.size.bytes : disk_size.bytes;
  const int64_t third = std::max(room / 3 / kMebibyte, int64_t{1}) * kMebibyte;
  return etcd.quota.value_or(Quantity{room > 0 ? std::min(third, kLargestDefault) : kLargestDefault});
}

bool Maintenance::is_open(Time now) const {
  return windows.empty() || std::ranges::any_of(windows, [&](const Window& window) { return covers(window, now); });
}

ClusterSpec with_issued_secrets(ClusterSpec spec, const std::string& cluster) {
  for (const Side side : {Side::Client, Side::Peer}) {
    SideTls& tls = side == Side::Client ? spec.tls.client : spec.tls.peer;
    if (!tls.issuer_ref) continue;
    tls.mode = TlsMode::Provided;
    tls.secret_ref = SecretRef{issued_secret_name(cluster, side)};
  }
  return spec;
}

}  // namespace quorate::api
