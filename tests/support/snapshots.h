#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

#include "backup/merge/bolt_writer.h"
#include "backup/merge/snapshot.h"
#include "lib/base/format.h"
#include "lib/base/stream.h"
#include "lib/pki/digest.h"

// Made-up databases of etcd's, and the files around them.
namespace quorate::test::snapshots {

inline void must(const Status& status) {
  if (!status) throw std::runtime_error(name_of(status.error().code) + ": " + status.error().message());
}

template <typename T>
T must(Result<T> result) {
  must(Status(result));
  return std::move(*result);
}

// "Code: message", or "ok".
inline std::string told(const Status& status) {
  return status ? "ok" : name_of(status.error().code) + ": " + status.error().message();
}

// Goes with all that is in it.
class Folder {
 public:
  Folder() { std::filesystem::create_directories(path_); }
  Folder(Folder&&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  const std::string path_ = std::filesystem::temp_directory_path() / ("quorate-test-" + pki::random_hex(6));
};

inline void write(const std::string& path, std::string_view content) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << content;
}

// Gives its bytes in small pieces.
class TextSource final : public Source {
 public:
  explicit TextSource(std::string text, size_t piece = 1000) : text_(std::move(text)), piece_(piece) {}
  Result<size_t> read(std::span<char> buffer) override {
    const size_t count = text_.copy(buffer.data(), std::min(buffer.size(), piece_), offset_);
    offset_ += count;
    return count;
  }

 private:
  std::string text_;
  size_t piece_;
  size_t offset_ = 0;
};

using Rows = std::map<std::string, std::string>;

struct Database {
  std::map<std::string, Rows> buckets{{"key", {}}, {"meta", {}}, {"cluster", {{"clusterVersion", "3.5.0"}}}};

  void put(const merge::KeyValue& entry, int64_t sub = 0) {
    merge::encode_key_value(entry, buckets["key"][merge::encode_row_key({{entry.mod_revision, sub}})]);
  }
  void remove(std::string_view key, int64_t revision) {
    merge::encode_key_value({.key = key}, buckets["key"][merge::encode_row_key({{revision}, true})]);
  }
  void grant(merge::Lease lease) { buckets["lease"][merge::encode_lease_key(lease.id)] = merge::encode_lease(lease); }
  void mark_compacted(int64_t revision, const char* marker = merge::kFinishedCompaction) {
    buckets["meta"][marker] = merge::encode_row_key({{revision}});
  }

  [[nodiscard]] std::string bytes(bool with_hash = true) const {
    auto file = must(merge::File::scratch(std::filesystem::temp_directory_path()));
    auto writer = must(merge::BoltWriter::begin(file));
    for (const auto& [name, rows] : buckets) {
      for (const auto& [key, value] : rows) must(writer.put(key, value));
      must(writer.end_bucket(name));
    }
    must(writer.finish());
    if (with_hash) must(merge::append_hash(file));
    std::string content(file.size(), '\0');
    must(file.read(0, content));
    return content;
  }
};

inline merge::File file_of(std::string_view content) {
  auto file = must(merge::File::scratch(std::filesystem::temp_directory_path()));
  must(file.append(content));
  must(file.flush());
  return file;
}

// All but the key, as one text that reads well when a test fails.
inline std::string summarize(const merge::KeyValue& entry) {
  return format("{} created={} modified={} version={} lease={}",
                entry.value.size() > 20 ? pki::sha256(entry.value) : entry.value, entry.create_revision,
                entry.mod_revision, entry.version, entry.lease);
}

}  // namespace quorate::test::snapshots
