#pragma once

#include <functional>
#include <string>

#include "backup/merge/file.h"
#include "lib/base/stream.h"

// Snapshots as people keep them: compressed with gzip, zstd, xz or bzip2, in a zip or tar file, or both.
namespace quorate::restore {

// False if the bytes are neither compressed nor an archive.
Result<bool> is_packed(Source& bytes);

// Copies the one snapshot among the bytes into a scratch file. Fails as `bytes` does, or with Damaged, UnknownFormat or
// FileError.
Result<merge::File> unpack_snapshot(Source& bytes, const std::string& scratch_directory, const merge::Pulse& pulse);

}  // namespace quorate::restore
