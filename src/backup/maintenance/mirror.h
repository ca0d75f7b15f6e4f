#pragma once

#include "api/backup.h"
#include "backup/maintenance/work.h"

namespace quorate::maintenance {

// Of a job that names two stores, makes `store` the one that reaches further, and `mirror` the other or none. Returns
// what a person should know of the choice. Fails as a store does, if the job may pass over neither.
Result<std::string> choose_store(api::Job& job, Duration patience, const Work& work);

}  // namespace quorate::maintenance
