#pragma once

#include "api/backup.h"
#include "backup/maintenance/work.h"
#include "lib/etcd/client.h"

namespace quorate::maintenance {

// Makes the live keys under the job's prefix what they were at its moment, with as few writes as that takes. It is
// not one transaction: after a failure some keys are back, and a second run does the rest.
//
// It holds 50 bytes for each of at most `keys_in_a_pass` keys, and takes several passes if there are more.
Result<api::JobReport> put_back(const api::Job& job, const etcd::Client& live, const Work& work,
                                int64_t keys_in_a_pass = 500'000);

}  // namespace quorate::maintenance
