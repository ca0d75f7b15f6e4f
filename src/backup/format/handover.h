#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backup/format/catalog.h"
#include "backup/format/keyring.h"

// The records with which a primary and its standbys agree on who takes writes. They lie beside the heartbeats, so the
// listing that a writer makes anyway shows them. No two clusters ever write the same one, so no store has to offer a
// conditional write.
namespace quorate::backup {

// A record, as far as its name tells.
struct HandoverObject {
  api::HandoverRecord::Kind kind = api::HandoverRecord::Kind::Request;
  int64_t sequence = 0;
  std::string key;
  Time modified;
};

// One listing of the heartbeats' folder.
struct Roster {
  std::vector<History> histories;         // oldest first, with no objects
  std::vector<HandoverObject> handovers;  // by key
};

Result<Roster> read_roster(stores::Store& store);

std::string key_of(const api::HandoverRecord& record);
Status write_handover(stores::Store& store, const api::HandoverRecord& record, const Keyring& keyring);
// With keys, one that is not encrypted is refused, so that the right to write to the bucket stops no cluster. Fails as
// `unseal` does.
Result<api::HandoverRecord> read_handover(stores::Store& store, const HandoverObject& object, Keyring keyring);

// The records other than requests that end a history from `sequence` on, the forced ones first. Those that the keys
// cannot open are left out.
Result<std::vector<api::HandoverRecord>> read_handovers(stores::Store& store, const Roster& roster, int64_t sequence,
                                                        const Keyring& keyring);

// Such as "prod/main", or "a standby".
std::string successor_in(const api::HandoverRecord& record);

}  // namespace quorate::backup
