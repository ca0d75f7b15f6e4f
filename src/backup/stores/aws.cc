#include "backup/stores/aws.h"

#include <algorithm>
#include <utility>

namespace quorate::stores {

std::string_view aws_domain(std::string_view region) {
  static constexpr std::pair<std::string_view, std::string_view> kPartitions[] = {
      {"cn-", "amazonaws.com.cn"},   {"eusc-", "amazonaws.eu"},      {"us-iso-", "c2s.ic.gov"},
      {"us-isob-", "sc2s.sgov.gov"}, {"eu-isoe-", "cloud.adc-e.uk"}, {"us-isof-", "csp.hci.ic.gov"}};
  for (const auto& [start, domain] : kPartitions) {
    if (region.starts_with(start)) return domain;
  }
  return "amazonaws.com";
}

bool is_passing_aws_error(std::string_view name) {
  static constexpr std::string_view kNames[] = {"SlowDown", "RequestLimitExceeded", "BandwidthLimitExceeded",
                                                "PriorRequestNotComplete", "IDPCommunicationError"};
  // Throttling has half a dozen spellings.
  return name.find("Throttl") != std::string_view::npos || name.starts_with("RequestTimeout") ||
         std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace quorate::stores
