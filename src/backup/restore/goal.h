#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backup/restore/archive.h"

// From the moment that was asked for to one history and one revision in it.
namespace quorate::restore {

// Fails with NoBackup or OutsideWindow. Adds a warning if a newer history had to be passed over.
Result<const Chain*> choose_chain(const Archive& archive, const api::Moment& moment, const std::string& history,
                                  std::vector<std::string>& warnings);

struct Goal {
  int64_t revision = 0;
  // Of a time, the backup may tell only that it is at this revision or some later one.
  bool is_certain = true;
  std::vector<Error> flaws;  // of the objects that were read to find out
};

// The moment must lie within the chain. A time takes reading the delta that spans it.
Result<Goal> find_goal(const Archive& archive, const Chain& chain, const api::Moment& moment);

// For people: "revision 7", "2026-01-31T12:00:00Z" or "the latest moment".
std::string describe_moment(const api::Moment& moment);

}  // namespace quorate::restore
