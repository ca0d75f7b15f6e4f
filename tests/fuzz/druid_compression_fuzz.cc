#include "backup/druid/decompress.h"
#include "fuzz/target.h"
#include "support/druid_writer.h"

// Packed bytes, after a byte each for the compression and the size of reads. They also serve as content to pack.
namespace quorate::fuzz {
namespace {

using druid::Compression;
using namespace test::druid_writer;

constexpr std::array kCompressions{Compression::Gzip, Compression::Zlib, Compression::Lzw};
// A few bytes can unpack to megabytes, which only takes time.
constexpr size_t kEnough = 64 << 10;

Result<std::string> unpacked(std::string_view packed, Compression compression, size_t piece) {
  auto content = drain(*druid::decompress(std::make_unique<Pieces>(packed, piece), compression), piece, kEnough);
  require_refusal_among(content, {Code::Damaged});
  return content;
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string content = "some content, and then some more content";
  const std::string gzip = deflated(content, Wrapper::Gzip);
  const auto input = [](char compression, const std::string& packed) { return std::string{compression, 'x'} + packed; };
  // Go wrote the last two, and the longer one fills LZW's table.
  return {input(0, gzip + gzip), input(1, deflated(content, Wrapper::Zlib)),
          input(2, samples("druid-backups/lzw", "Incr-00000168").front()),
          input(2, samples("druid-backups/lzw", "Incr-00000108").front())};
}

void check(std::string_view input) {
  const Compression compression = kCompressions.at(take_byte(input) % kCompressions.size());
  const size_t piece = 1 + take_byte(input);
  const auto slowly = unpacked(input, compression, piece);
  const auto quickly = unpacked(input, compression, 4096);
  if (slowly && quickly) require(*slowly == *quickly, "the size of reads makes no difference");
  // Where reading stops early, one of the two may have looked further.
  if (slowly.ok() != quickly.ok()) require((slowly ? *slowly : *quickly).size() == kEnough, "both see a flaw");
  if (compression == Compression::Lzw || input.size() >= kEnough) return;
  const std::string packed =
      deflated(std::string(input), compression == Compression::Gzip ? Wrapper::Gzip : Wrapper::Zlib);
  require(required(unpacked(packed, compression, piece)) == input, "content reads back the same");
}

}  // namespace quorate::fuzz
