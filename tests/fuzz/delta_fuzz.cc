#include "backup/format/delta.h"
#include "backup/merge/rows.h"
#include "fuzz/target.h"

// A delta's content, after a byte each for its first revision and their count. What is read is written the same.
namespace quorate::fuzz {
namespace {

std::string content_of(const backup::DeltaWriter& writer) {
  std::string content;
  Collector sink(content);
  require_success(writer.write_to(sink));
  return content;
}

void check_key_value(std::string_view bytes) {
  const auto entry = merge::decode_key_value(bytes);
  if (!entry) return;
  std::string once;
  std::string twice;
  merge::encode_key_value(*entry, once);
  merge::encode_key_value(merge::decode_key_value(once).value(), twice);
  require(once == twice, "a put reads back the same");
}

}  // namespace

std::vector<std::string> seeds() {
  std::string put;
  merge::encode_key_value({"key", 2, 5, 3, "value", 7}, put);
  const std::vector<backup::Change> changes{{false, put}, {true, "gone"}};
  backup::DeltaWriter writer;
  writer.add({5, Time(1798192515437ms), changes});
  writer.add({6, Time(1798192515505ms), std::span(changes).last(1)});
  writer.leases() = {{7, 60}, {-8, 0}};
  return {"\5\1" + content_of(writer)};
}

void check(std::string_view input) {
  // One for all inputs, since it reserves megabytes.
  static backup::Delta delta;
  backup::DeltaObject object{.first_revision = take_byte(input)};
  object.last_revision = object.first_revision + take_byte(input);
  Pieces source(input);
  const Status read = delta.read(source, object);
  require_refusal_among(read, {Code::DamagedObject});
  require(delta.revisions().empty() == !read, "only a sound delta has revisions");
  if (!read) return;

  backup::DeltaWriter writer;
  writer.leases() = delta.leases();
  for (const backup::Revision& revision : delta.revisions()) {
    require_writable(revision.time);
    for (const backup::Change& change : revision.changes) check_key_value(change.bytes);
    writer.add(revision);
  }
  require(writer.extent().last_revision == object.last_revision, "it holds what its name says");
  // Leases may come in any order.
  const size_t leases = sizeof(uint32_t) + delta.leases().size() * 2 * sizeof(int64_t);
  require(input.ends_with(content_of(writer).substr(leases)), "its revisions are written back the same");
}

}  // namespace quorate::fuzz
