#include "backup/merge/graft.h"

#include <filesystem>

#include "backup/merge/bolt_writer.h"
#include "backup/merge/snapshot.h"

namespace quorate::merge {
namespace {

bool is_large(const std::string& bucket) { return bucket == kKeyBucket || bucket == kLeaseBucket; }

Result<BoltReader> open_database(const std::string& path) {
  auto file = File::open(path);
  QUORATE_TRY(file);
  return BoltReader::open(*std::move(file));
}

Status copy_small_buckets(const BoltReader& from, BoltWriter& to) {
  for (const auto& bucket : from.buckets()) {
    if (is_large(bucket.first)) continue;
    QUORATE_TRY(from.visit(bucket.first, [&](const BoltReader::Row& row) { return to.put(row.key, row.value); }));
    QUORATE_TRY(to.end_bucket(bucket.first));
  }
  return {};
}

}  // namespace

Status write_without_keys(const std::string& database, const std::string& snapshot) {
  const auto whole = open_database(database);
  QUORATE_TRY(whole);
  auto file = File::create(snapshot);
  QUORATE_TRY(file);
  auto writer = BoltWriter::begin(*file);
  QUORATE_TRY(writer);
  for (const char* empty : {kKeyBucket, kLeaseBucket}) QUORATE_TRY(writer->end_bucket(empty));
  QUORATE_TRY(copy_small_buckets(*whole, *writer));
  QUORATE_TRY(writer->finish());
  return append_hash(*file);
}

Status graft(const std::string& database, const std::string& prepared) {
  const auto small = open_database(prepared);
  QUORATE_TRY(small);
  const auto whole = open_database(database);
  QUORATE_TRY(whole);
  auto file = File::reopen(database, whole->size());
  QUORATE_TRY(file);
  auto writer = BoltWriter::resume(*file, *whole, kLeaseBucket);
  QUORATE_TRY(writer);
  QUORATE_TRY(writer->end_bucket(kLeaseBucket));
  for (const auto& [name, bucket] : whole->buckets()) {
    if (!is_large(name)) writer->drop_bucket(name);
  }
  QUORATE_TRY(copy_small_buckets(*small, *writer));
  QUORATE_TRY(writer->finish());
  std::error_code error;
  std::filesystem::rename(database, prepared, error);
  return error ? Error{Code::FileError, "write " + prepared, error.message()} : Status();
}

}  // namespace quorate::merge
