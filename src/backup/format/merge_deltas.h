#pragma once

#include <stop_token>

#include "backup/format/catalog.h"
#include "backup/format/keyring.h"

namespace quorate::backup {

// Keeps a history from being very many small objects. It writes small deltas that are over an hour old again as larger
// ones, with every revision and time as it was. A later call removes the small ones, once the larger has been there
// for so long that no reader can have listed the store without it. Fails as the store does.
Status merge_old_deltas(stores::Store& store, const History& history, Keyring keyring, Time now,
                        const std::stop_token& stop);

}  // namespace quorate::backup
