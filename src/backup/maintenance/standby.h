#pragma once

#include <functional>

#include "backup/maintenance/prepare_data.h"

// The jobs of a standby. docs/standby.md has the sequence of a handover.
namespace quorate::maintenance {

// Keeps the standby's data up to date until it is stopped, and tells how it stands after each look.
Status follow(const api::Job& job, const Site& site, const Work& work,
              const std::function<void(const api::JobReport&)>& tell);

// Has the source hand over, or with `forces` takes its place, and makes the data directory as prepare_data() does. Also
// fails with SourceSilent, SourceAlive or OtherStandby.
Result<api::JobReport> promote(const api::Job& job, const Site& site, const Work& work);

// Records a forced promotion that the store missed. Fails as the store does, or with OtherStandby.
Result<api::JobReport> announce(const api::Job& job, const Work& work);

}  // namespace quorate::maintenance
