#include "backup/format/handover.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "api/backup_codec.h"
#include "backup/format/envelope.h"
#include "lib/base/format.h"

namespace quorate::backup {
namespace {

using Kind = api::HandoverRecord::Kind;

constexpr int64_t kLargestRecord = 16 << 10;
constexpr std::array kKinds{"request", "final", "forced"};

std::string stem_of(Kind kind) {
  return format("{}handover-{}-", heartbeat_prefix(), kKinds.at(static_cast<size_t>(kind)));
}

std::optional<HandoverObject> parse_object(const stores::Entry& entry) {
  for (const Kind kind : {Kind::Request, Kind::Final, Kind::Forced}) {
    const std::string stem = stem_of(kind);
    if (!entry.key.starts_with(stem)) continue;
    HandoverObject object{kind, 0, entry.key, entry.modified};
    const std::string_view rest = std::string_view(entry.key).substr(stem.size());
    if (std::from_chars(rest.begin(), rest.end(), object.sequence).ec == std::errc()) return object;
  }
  return std::nullopt;
}

}  // namespace

Result<Roster> read_roster(stores::Store& store) {
  auto listing = store.list(heartbeat_prefix());
  QUORATE_TRY(listing);
  Roster roster;
  for (const stores::Entry& entry : *listing) {
    if (auto object = parse_object(entry)) roster.handovers.push_back(*std::move(object));
  }
  roster.histories = parse_catalog(*std::move(listing)).histories;
  return roster;
}

std::string key_of(const api::HandoverRecord& record) {
  return format("{}{:06}-{}", stem_of(record.kind), record.sequence,
                record.successor_uid.empty() ? "any" : record.successor_uid);
}

Status write_handover(stores::Store& store, const api::HandoverRecord& record, const Keyring& keyring) {
  return write_object(store, key_of(record), keyring, api::encode(record));
}

Result<api::HandoverRecord> read_handover(stores::Store& store, const HandoverObject& object, Keyring keyring) {
  keyring.refuses_plain_objects = !keyring.keys.empty();
  const auto text = read_object(store, object.key, keyring, kLargestRecord);
  QUORATE_TRY(text);
  auto record = api::decode<api::HandoverRecord>(*text);
  if (!record || key_of(*record) != object.key)
    return Error{Code::DamagedObject, "read " + object.key, "it does not hold what its name says"};
  return record;
}

Result<std::vector<api::HandoverRecord>> read_handovers(stores::Store& store, const Roster& roster, int64_t sequence,
                                                        const Keyring& keyring) {
  std::vector<api::HandoverRecord> records;
  for (const HandoverObject& object : roster.handovers) {
    if (object.kind == Kind::Request || object.sequence < sequence) continue;
    auto record = read_handover(store, object, keyring);
    if (record.failed_with(Code::NotFound) || record.failed_with(Code::WrongKey) ||
        record.failed_with(Code::DamagedObject))
      continue;
    QUORATE_TRY(record);
    records.push_back(*std::move(record));
  }
  std::ranges::stable_sort(records, std::greater(), &api::HandoverRecord::kind);
  return records;
}

std::string successor_in(const api::HandoverRecord& record) {
  return record.successor.empty() ? "a standby" : record.successor;
}

}  // namespace quorate::backup
