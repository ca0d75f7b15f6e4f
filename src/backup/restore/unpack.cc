#include "backup/restore/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "backup/merge/snapshot.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

// Reads the files of an archive one after another. Bytes that are no archive count as one file.
class Unpacker final : public Source {
 public:
  explicit Unpacker(Source& packed) : packed_(packed) {
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_filter_xz, archive_read_support_filter_bzip2,
                               archive_read_support_format_tar, archive_read_support_format_zip_streamable,
                               archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(reader_.get());
    }
    is_open_ = archive_read_open(reader_.get(), this, nullptr, &Unpacker::fetch, nullptr) == ARCHIVE_OK;
  }
  Unpacker(Unpacker&&) = delete;

  // Its path, or nothing after the last.
  Result<std::optional<std::string>> next_file() {
    archive_entry* entry = nullptr;
    const int outcome = is_open_ ? archive_read_next_header(reader_.get(), &entry) : ARCHIVE_FATAL;
    if (outcome == ARCHIVE_EOF) return std::optional<std::string>();
    if (outcome < ARCHIVE_WARN) return failure();
    bytes_read_ = 0;
    const char* path = archive_entry_pathname(entry);
    return std::optional<std::string>(path != nullptr ? path : "");
  }

  Result<size_t> read(std::span<char> buffer) override {
    const la_ssize_t count = archive_read_data(reader_.get(), buffer.data(), buffer.size());
    if (count < 0) return failure();
    bytes_read_ += count;
    return static_cast<size_t>(count);
  }

  // Of the present file.
  [[nodiscard]] size_t bytes_read() const { return bytes_read_; }
  // These two are known once a file has been found.
  [[nodiscard]] bool is_archive() const { return archive_format(reader_.get()) != ARCHIVE_FORMAT_RAW; }
  [[nodiscard]] bool is_compressed() const { return archive_filter_count(reader_.get()) > 1; }

 private:
  static la_ssize_t fetch(archive* /*reader*/, void* context, const void** bytes) {
    auto& self = *static_cast<Unpacker*>(context);
    const auto count = self.packed_.read(self.chunk_);
    if (!count) self.source_error_ = count.error();
    *bytes = self.chunk_.data();
    return count ? static_cast<la_ssize_t>(*count) : ARCHIVE_FATAL;
  }

  [[nodiscard]] Error failure() const {
    if (source_error_) return *source_error_;
    const char* cause = archive_error_string(reader_.get());
    return {Code::Damaged, "", format("it cannot be unpacked: {}", cause != nullptr ? cause : "it is truncated")};
  }

  Source& packed_;
  std::vector<char> chunk_ = std::vector<char>(128 << 10);
  std::optional<Error> source_error_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(), archive_read_free};
  bool is_open_ = false;
  size_t bytes_read_ = 0;
};

// Beside its database, a data directory may hold copies that etcd was receiving or defragmenting.
bool is_leftover(const std::filesystem::path& path) {
  return path.parent_path().filename() == "snap" && path.parent_path().parent_path().filename() == "member" &&
         path.filename() != "db";
}

}  // namespace

Result<bool> is_packed(Source& bytes) {
  Unpacker unpacker(bytes);
  const auto first = unpacker.next_file();
  QUORATE_TRY(first);
  return first->has_value() && (unpacker.is_archive() || unpacker.is_compressed());
}

Result<merge::File> unpack_snapshot(Source& bytes, const std::string& scratch_directory, const merge::Pulse& pulse) {
  Unpacker unpacker(bytes);
  std::optional<merge::File> snapshot;
  std::string found;
  std::vector<std::string> others;
  constexpr size_t kMostNamed = 5;
  while (true) {
    const auto path = unpacker.next_file();
    QUORATE_TRY(path);
    if (!*path) break;
    if (is_leftover(**path)) continue;
    auto file = merge::receive_snapshot(unpacker, scratch_directory, pulse);
    if (!unpacker.is_archive()) return file;
    const bool is_too_short = file.failed_with(Code::Damaged) && unpacker.bytes_read() < merge::BoltReader::kHeadSize;
    if (file.failed_with(Code::UnknownFormat) || is_too_short) {
      if (others.size() < kMostNamed && !(*path)->ends_with('/')) others.push_back(shorten(**path, 100));
      continue;
    }
    QUORATE_TRY(file);
    if (snapshot) {
      return Error{Code::UnknownFormat, "",
                   format("it holds several snapshots, such as {} and {}: unpack it, and name one", found, **path)};
    }
    snapshot = *std::move(file);
    found = **path;
  }
  if (snapshot) return *std::move(snapshot);
  return Error{Code::UnknownFormat, "",
               others.empty() ? "it is empty" : format("it holds no snapshot of etcd's, but {}", join(others))};
}

}  // namespace quorate::restore
