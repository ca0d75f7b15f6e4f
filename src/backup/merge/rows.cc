#include "backup/merge/rows.h"

#include <endian.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "backup/merge/bolt_layout.h"

namespace quorate::merge {
namespace {

using protozero::tag_and_type;

constexpr auto kNumber = protozero::pbf_wire_type::varint;
constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
constexpr size_t kRevisionSize = 17;

// The fields of mvccpb.KeyValue, and of leasepb.Lease.
enum : protozero::pbf_tag_type { kKey = 1, kCreateRevision, kModRevision, kVersion, kValue, kLease };
enum : protozero::pbf_tag_type { kLeaseId = 1, kLeaseTtl };

std::string big_endian(int64_t number) { return std::string(bolt::bytes_of(htobe64(number))); }

int64_t big_endian_at(std::string_view bytes, size_t offset) {
  return static_cast<int64_t>(be64toh(bolt::load<uint64_t>(bytes, offset)));
}

std::string_view take_bytes(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

}  // namespace

std::string encode_row_key(RowKey key) {
  return big_endian(key.revision.main) + '_' + big_endian(key.revision.sub) + (key.tombstone ? "t" : "");
}

std::optional<RowKey> decode_row_key(std::string_view bytes) {
  const bool tombstone = bytes.size() == kRevisionSize + 1 && bytes.back() == 't';
  if ((bytes.size() != kRevisionSize && !tombstone) || bytes[8] != '_') return std::nullopt;
  const Revision revision{big_endian_at(bytes, 0), big_endian_at(bytes, 9)};
  if (revision.main < 0 || revision.main > kHighestRevision || !std::in_range<uint32_t>(revision.sub)) {
    return std::nullopt;
  }
  return RowKey{revision, tombstone};
}

void encode_key_value(const KeyValue& entry, std::string& bytes) {
  bytes.clear();
  protozero::pbf_writer message(bytes);
  // Empty fields are left out as etcd leaves them out, so that the two write the same bytes.
  message.add_bytes(kKey, entry.key.data(), entry.key.size());
  if (entry.create_revision != 0) message.add_int64(kCreateRevision, entry.create_revision);
  if (entry.mod_revision != 0) message.add_int64(kModRevision, entry.mod_revision);
  if (entry.version != 0) message.add_int64(kVersion, entry.version);
  if (!entry.value.empty()) message.add_bytes(kValue, entry.value.data(), entry.value.size());
  if (entry.lease != 0) message.add_int64(kLease, entry.lease);
}

std::optional<KeyValue> decode_key_value(std::string_view bytes) try {
  KeyValue entry;
  protozero::pbf_reader message(bytes.data(), bytes.size());
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(kKey, kBytes): entry.key = take_bytes(message); break;
      case tag_and_type(kCreateRevision, kNumber): entry.create_revision = message.get_int64(); break;
      case tag_and_type(kModRevision, kNumber): entry.mod_revision = message.get_int64(); break;
      case tag_and_type(kVersion, kNumber): entry.version = message.get_int64(); break;
      case tag_and_type(kValue, kBytes): entry.value = take_bytes(message); break;
      case tag_and_type(kLease, kNumber): entry.lease = message.get_int64(); break;
      default: return std::nullopt;
    }
  }
  return entry;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::string encode_lease_key(int64_t id) { return big_endian(id); }

std::string encode_lease(Lease lease) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  message.add_int64(kLeaseId, lease.id);
  message.add_int64(kLeaseTtl, lease.ttl);
  return bytes;
}

std::optional<Lease> decode_lease(std::string_view bytes) try {
  Lease lease;
  protozero::pbf_reader message(bytes.data(), bytes.size());
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(kLeaseId, kNumber): lease.id = message.get_int64(); break;
      case tag_and_type(kLeaseTtl, kNumber): lease.ttl = message.get_int64(); break;
      default: message.skip();
    }
  }
  return lease;
} catch (const protozero::exception&) {
  return std::nullopt;
}

}  // namespace quorate::merge
