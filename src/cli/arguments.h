#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/backup.h"
#include "cli/commands.h"

// What several commands take, and how it is read. Failures are InvalidFlag or InvalidTime.
namespace quorate::cli {

inline Error invalid_flag(std::string cause) { return {Code::InvalidFlag, "", std::move(cause)}; }

// Fails if any of the flags, which are paired with whether they were given, does not apply. `why` ends the sentence.
Status refuse_flags(std::initializer_list<std::pair<std::string_view, bool>> flags, std::string_view why);

// RFC 3339, also with a space for its T, with UTC for its Z, or without seconds.
Result<Time> read_time(std::string_view flag, std::string_view text);

// Such a time, or how long ago it was: 2h.
Result<Time> read_time_or_age(std::string_view flag, std::string_view text);
Result<int64_t> read_number(std::string_view flag, std::string_view text);

// Names with commas between them.
std::vector<std::string> split_names(std::string_view text);

struct MomentFlags {
  std::string to_revision;
  std::string to_time;
  std::string stem = "--to";  // of the flags' names

  Parameters parameters();
  // With `what` for "the moment to show".
  Parameters parameters(const std::string& what);
  [[nodiscard]] Result<api::Moment> read() const;
};

// Whether a target names a store, rather than a cluster.
bool is_store(std::string_view target);
// A path becomes a file:// URL.
Result<std::string> store_url(const std::string& target);
// A mounted Secret: each file is an entry. An empty `directory` has none.
Result<std::map<std::string, std::string>> read_secret_directory(std::string_view flag, const std::string& directory);

struct StoreFlags {
  std::string credentials_directory;
  std::string keys_directory;

  Parameters parameters();
  [[nodiscard]] Result<api::StoreAccess> read(const std::string& target) const;
  // For a command whose Secrets are the cluster's.
  [[nodiscard]] Status refuse() const;
};

// Where scratch files go if no flag says: $TMPDIR, else a directory that is not memory.
std::string default_scratch_directory();

}  // namespace quorate::cli
