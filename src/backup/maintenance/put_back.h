#pragma once

#include "api/backup.h"
#include "backup/maintenance/work.h"
#include "lib/etcd/client.h"

namespace quorate::maintenance {

// Makes the job's live keys what they were at its moment, with as few writes as that takes. A key that changes after
// it was compared is left. It is not one transaction: after a failure some keys are back, and a second run does the
// rest. Fails with NotFound, before any write, if a prefix or a key matches nothing.
//
// It holds 64 bytes for each of at most `keys_in_a_pass` keys, and takes several passes if there are more.
Result<api::JobReport> put_back(const api::Job& job, const etcd::Client& live, const Work& work,
                                int64_t keys_in_a_pass = 400'000);

}  // namespace quorate::maintenance
