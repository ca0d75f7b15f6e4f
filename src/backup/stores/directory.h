#pragma once

#include "backup/stores/store.h"

namespace quorate::stores {

// Ends the name of a file that is still being written.
inline constexpr std::string_view kDraftSuffix = ".unfinished-upload";

// Objects as files under `root`, an absolute path. Keys must have been checked. With `may_be_absent`, a root
// that is not there is empty, as a prefix in a bucket is.
std::shared_ptr<Store> open_directory(std::string root, bool may_be_absent, std::stop_token stop);

}  // namespace quorate::stores
