#pragma once

#include <functional>
#include <memory>
#include <string>

#include "lib/base/stream.h"

namespace quorate::maintenance {

// Scratch files as streams. Nothing is synced. Failures are FileError.
Result<std::unique_ptr<Source>> open_file(const std::string& path);
Result<std::unique_ptr<Sink>> create_file(const std::string& path);

// Returns how many bytes there were, and does not finish `to`. An error from `on_bytes`, which is told the size of each
// piece, ends it.
Result<int64_t> pour(Source& from, Sink& to, const std::function<Status(int64_t)>& on_bytes);

}  // namespace quorate::maintenance
