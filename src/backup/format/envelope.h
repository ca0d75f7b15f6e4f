#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backup/format/keyring.h"
#include "backup/stores/store.h"
#include "lib/base/stream.h"

// What every stored object is wrapped in: compressed, checksummed, bound to its key in the store, and encrypted if the
// keyring has a key. docs/backup-format.md has the bytes. An object may be copied as it is to the same key elsewhere.
namespace quorate::backup {

// Well above the largest database that etcd can work with.
inline constexpr int64_t kLargestContent = int64_t{256} << 30;

// Holds about 3 MiB. Finishing it finishes `stored`.
std::unique_ptr<Sink> seal(std::unique_ptr<Sink> stored, const std::string& key, const Keyring& keyring);

// Gives only bytes that have been checked, and ends only where the whole has been. Holds at most 2 MiB; a read into
// 1 MiB or more saves a copy. Reads fail as `stored` does, or with an error that names the object:
// - DamagedObject: it is cut short, altered, written under another key, plain where the keyring refuses that, or
//   holds more than `limit` bytes;
// - WrongKey: the keyring lacks the key that sealed it;
// - UnknownFormat: a later release wrote it.
std::unique_ptr<Source> unseal(std::unique_ptr<Source> stored, const std::string& key, const Keyring& keyring,
                               int64_t limit = kLargestContent);

// The same, on a store. The content of a full is what `etcdctl snapshot save` writes, with its trailing SHA-256.
Result<std::unique_ptr<Sink>> create_object(stores::Store& store, const std::string& key, const Keyring& keyring);
Result<std::unique_ptr<Source>> open_object(stores::Store& store, const std::string& key, const Keyring& keyring,
                                            int64_t limit = kLargestContent);

// Tells the key that seals from any other, and gives nothing of it away. Empty if there is none.
std::string current_key_id(const Keyring& keyring);

// For content that fits in memory.
Status write_object(stores::Store& store, const std::string& key, const Keyring& keyring, std::string_view content);
Result<std::string> read_object(stores::Store& store, const std::string& key, const Keyring& keyring, int64_t limit);

}  // namespace quorate::backup
