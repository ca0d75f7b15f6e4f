#include "backup/maintenance/wal.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "backup/format/bytes.h"

// A file is a row of frames, and then zeros. A frame is its length and a record, padded to eight bytes. Each record
// has the CRC-32C of all records' data so far.
namespace quorate::maintenance {
namespace {

// etcd's numbers for the types of records.
constexpr uint64_t kEntry = 2;
constexpr uint64_t kHardState = 3;
constexpr uint64_t kChecksum = 4;
constexpr uint64_t kRaftSnapshot = 5;

constexpr int kPaddingShift = 56;
constexpr uint64_t kIsPadded = 0x80;

uint32_t extend_crc(uint32_t crc, std::string_view bytes) {
  // Boost takes the running remainder with its bits in the other order.
  uint32_t remainder = 0;
  for (int bit = 0; bit < 32; ++bit) remainder |= ((~crc >> bit) & 1U) << (31 - bit);
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> castagnoli(remainder);
  castagnoli.process_bytes(bytes.data(), bytes.size());
  return castagnoli.checksum();
}

// All of these messages have their numbers in the fields 1 to 3, and at most one field of bytes.
struct Message {
  std::array<uint64_t, 4> numbers{};
  std::string_view bytes;
};

std::optional<Message> parse_message(std::string_view encoded) try {
  Message message;
  for (protozero::pbf_reader fields(encoded.data(), encoded.size()); fields.next();) {
    if (fields.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = fields.get_view();
      message.bytes = {view.data(), view.size()};
    } else if (fields.wire_type() == protozero::pbf_wire_type::varint && fields.tag() < message.numbers.size()) {
      const uint32_t number = fields.tag();
      message.numbers.at(number) = fields.get_uint64();
    } else {
      fields.skip();
    }
  }
  return message;
} catch (const protozero::exception&) {
  return std::nullopt;
}

class LogReader {
 public:
  // Returns where its sound records end; nothing if more than a torn last write follows.
  std::optional<int64_t> read(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::error_code unknown;
    const uint64_t size = std::filesystem::file_size(path, unknown);
    int64_t end = 0;
    std::string frame;
    for (std::string lead(sizeof(uint64_t), '\0'); file.read(lead.data(), std::ssize(lead));) {
      const auto field = backup::ByteReader(lead).number<uint64_t>();
      const uint64_t length = field & ((uint64_t{1} << kPaddingShift) - 1);
      if (length == 0 || length > size) break;
      frame.resize(length + ((field >> kPaddingShift) & 7));
      if (!file.read(frame.data(), std::ssize(frame)) || !take(std::string_view(frame).substr(0, length))) break;
      end += std::ssize(lead) + std::ssize(frame);
    }
    const bool has_more = std::any_of(std::istreambuf_iterator<char>(file), {}, [](char byte) { return byte != 0; });
    return has_more ? std::nullopt : std::optional(end);
  }

  uint32_t crc = 0;
  uint64_t term = 0;
  uint64_t vote = 0;
  uint64_t commit = 0;
  uint64_t last_term = 0;
  uint64_t last_index = 0;

 private:
  bool take(std::string_view encoded) {
    const auto record = parse_message(encoded);
    if (!record) return false;
    const uint64_t type = record->numbers[1];
    if (type == 0 || (type != kChecksum && extend_crc(crc, record->bytes) != record->numbers[2])) return false;
    crc = static_cast<uint32_t>(record->numbers[2]);
    const auto [unused, first, second, third] = parse_message(record->bytes).value_or(Message{}).numbers;
    if (type == kHardState) std::tie(term, vote, commit) = std::tuple(first, second, third);
    // An entry takes the place of any with the same or a higher index.
    if (type == kEntry) std::tie(last_term, last_index) = std::pair(second, third);
    // So does a snapshot that a later leader has sent.
    if (type == kRaftSnapshot && second > last_term) std::tie(last_term, last_index) = std::pair(second, first);
    return true;
  }
};

std::string frame_that_commits(const LogReader& log) {
  std::string state;
  protozero::pbf_writer state_fields(state);
  state_fields.add_uint64(1, std::max(log.term, log.last_term));
  state_fields.add_uint64(2, log.vote);
  state_fields.add_uint64(3, log.last_index);

  std::string record;
  protozero::pbf_writer record_fields(record);
  record_fields.add_uint64(1, kHardState);
  record_fields.add_uint32(2, extend_crc(log.crc, state));
  record_fields.add_bytes(3, state);

  const uint64_t padding = (8 - record.size() % 8) % 8;
  std::string frame;
  backup::append_number(frame, record.size() | (padding > 0 ? (kIsPadded | padding) << kPaddingShift : 0));
  return frame + record + std::string(padding, '\0');
}

}  // namespace

Result<LogEnd> commit_whole_log(const std::string& folder) {
  std::error_code error;
  std::set<std::filesystem::path> files;
  for (std::filesystem::directory_iterator file(folder, error), end; !error && file != end; file.increment(error)) {
    files.insert(file->path());
  }
  LogReader log;
  std::optional<int64_t> end;
  for (const std::filesystem::path& file : files) {
    end = log.read(file);
    if (!end) return LogEnd{};
  }
  const auto term = static_cast<int64_t>(log.last_term);
  if (log.last_index <= log.commit) return LogEnd{term};

  const std::filesystem::path& last = *files.rbegin();
  std::filesystem::resize_file(last, *end, error);
  if (error || !(std::ofstream(last, std::ios::binary | std::ios::app) << frame_that_commits(log) << std::flush)) {
    return Error{Code::FileError, "write " + last.string(), error ? error.message() : "the write failed"};
  }
  return LogEnd{term, static_cast<int64_t>(log.last_index - log.commit)};
}

}  // namespace quorate::maintenance
