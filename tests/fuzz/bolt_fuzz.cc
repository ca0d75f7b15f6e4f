#include "backup/druid/decompress.h"
#include "backup/merge/merge.h"
#include "fuzz/target.h"
#include "support/snapshots.h"

// A bbolt file is refused, or merges into one with the same live keys. An input is its pages without their trailing
// zeros, so that mutations land on what matters.
namespace quorate::fuzz {
namespace {

namespace bolt = merge::bolt;
using namespace test::snapshots;

constexpr size_t kPage = 4096;
constexpr size_t kMostPages = 64;
constexpr std::string_view kPageBreak = "<page>";

std::string as_input(std::string_view file) {
  std::vector<std::string_view> pages;
  for (; file.size() >= kPage; file.remove_prefix(kPage)) {
    pages.push_back(file.substr(0, file.substr(0, kPage).find_last_not_of('\0') + 1));
  }
  return join(pages, kPageBreak);
}

std::string as_file(std::string_view input) {
  std::string file;
  for (const std::string_view page : split(input, kPageBreak)) {
    if (file.size() == kMostPages * kPage) break;
    const size_t start = file.size();
    file.append(page).resize(start + kPage);
    if (start >= 2 * kPage) continue;
    auto meta = bolt::load<bolt::Meta>(file, start + sizeof(bolt::PageHeader));
    meta.checksum = bolt::checksum_of(meta);
    file.replace(start + sizeof(bolt::PageHeader), sizeof meta, bolt::bytes_of(meta));
  }
  return file;
}

Rows live_keys(const merge::Snapshot& snapshot) {
  Rows keys;
  require_success(snapshot.visit_rows([&](const merge::Snapshot::Row& row) -> Status {
    const std::string key(row.entry.key);
    merge::encode_key_value(row.entry, keys[key]);
    if (row.key.tombstone) keys.erase(key);
    return {};
  }));
  return keys;
}

}  // namespace

std::vector<std::string> seeds() {
  Database database;
  database.put({"a", 2, 2, 1, "first", 7});
  database.put({"b", 3, 3, 1, "second"});
  database.put({"a", 2, 3, 2, "third", 7}, 1);
  database.remove("b", 4);
  database.grant({7, 60});
  database.mark_compacted(2);
  database.buckets["meta"]["storageVersion"] = "3.6.0";
  std::vector<std::string> inputs{as_input(database.bytes())};
  // Zeros make a branch and a leaf of several pages, and take no room in an input.
  for (int64_t revision = 5; revision < 10; ++revision) {
    database.put({"c", 5, revision, 1, std::string(3 * kPage / 2, '\0')});
  }
  inputs.push_back(as_input(database.bytes()));
  // bbolt itself wrote this one, with inline buckets.
  const std::string packed = samples("druid-backups/gzip", "Full").front();
  inputs.push_back(
      as_input(required(drain(*druid::decompress(std::make_unique<Pieces>(packed), druid::Compression::Gzip)))));
  return inputs;
}

void check(std::string_view input) {
  const std::string bytes = as_file(input);
  const auto base = merge::Snapshot::open(file_of(bytes));
  require_refusal_among(base, {Code::Damaged, Code::UnknownFormat});
  if (!base) return;

  size_t content = 0;
  for (const auto& bucket : base->database().buckets()) {
    require_success(base->database().visit(bucket.first, [&](const merge::BoltReader::Row& row) -> Status {
      content += row.key.size() + row.value.size();
      return {};
    }));
  }
  require(content <= bytes.size(), "a file holds no more than its size");

  merge::Merge merge(*base, base->revision(), file_of(""));
  require_success(merge.add_base());
  merge::File file = file_of("");
  require_success(std::move(merge).write(file, {.revision = base->revision(), .default_lease_ttl = 1}));
  const merge::Snapshot result = required(merge::Snapshot::open(std::move(file)));
  require(result.revision() == base->revision(), "a merge keeps the revision");
  require(live_keys(result) == live_keys(*base), "a merge keeps the live keys");
}

}  // namespace quorate::fuzz
