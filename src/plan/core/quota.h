#pragma once

#include <map>
#include <optional>
#include <string>

#include "plan/core/observation.h"

// etcd's quota, which must be above the database and below the disk.
namespace quorate::plan {

inline constexpr const char* kQuotaFlag = "quota-backend-bytes";

// The room for the database, of the members that tell. 0 if none does.
int64_t smallest_disk(const Observation& seen);
// The spec's. A cluster keeps an earlier default until its members are changed anyway, and while its data needs it.
api::Quantity quota_of(const Observation& seen);
// Disarming NOSPACE just under the quota would only raise it again.
inline bool fits(int64_t size, int64_t quota) { return size <= quota / 10 * 9; }
// What members run with while the spec's is refused, if no settings are known to be good.
int64_t quota_meanwhile(const Observation& seen);
int64_t quota_in(const std::map<std::string, std::string>& flags);
// The one that has last served.
int64_t earlier_quota(const Observation& seen);
// It is lower than that, and the database would not fit.
bool would_stop_writes(const Observation& seen, api::Quantity quota);
std::optional<Problem> refuse_quota(const Observation& seen);

}  // namespace quorate::plan
