#include "backup/format/block_cipher.h"
#include "backup/format/bytes.h"
#include "backup/format/envelope.h"
#include "fuzz/target.h"

// The first byte chooses what the rest is: a stored object, the parts of one before its checksums, or its content.
namespace quorate::fuzz {
namespace {

enum Mode : char { kStored, kParts, kContent, kModes };

constexpr const char* kName = "object";
constexpr std::string_view kPartBreak = "<part>";
constexpr size_t kDigestBytes = 8;
constexpr size_t kTagBytes = backup::BlockCipher::kTagBytes;

const backup::Keyring kKeyring{{{"key", std::string(32, 'k')}}};

std::string sealed(std::string_view content, const backup::Keyring& keyring) {
  std::string stored;
  const auto sink = backup::seal(std::make_unique<Collector>(stored), kName, keyring);
  require_success(sink->write(content));
  require_success(sink->finish());
  return stored;
}

Result<std::string> opened(std::string_view stored, size_t piece) {
  auto content = drain(*backup::unseal(std::make_unique<Pieces>(stored, piece), kName, kKeyring, 2 << 20), piece);
  require_refusal_among(content, {Code::DamagedObject, Code::WrongKey, Code::UnknownFormat});
  return content;
}

// The header's fields, and then for each block the size of its content and its payload.
std::string with_checksums(const std::vector<std::string_view>& parts) {
  std::string stored = "QUORATE\n";
  backup::append_number(stored, uint16_t{1});
  backup::append_number(stored, static_cast<uint16_t>(parts.front().size()));
  stored += parts.front();
  stored += backup::derive("", stored).substr(0, kDigestBytes);
  backup::BlockCipher cipher("", stored);
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const auto size = backup::ByteReader(part).number<uint32_t>();
    std::string block(part.substr(std::min(part.size(), sizeof size)));
    std::string lead;
    backup::append_number(lead, static_cast<uint32_t>(block.size()));
    backup::append_number(lead, size);
    block.resize(block.size() + kTagBytes);
    require(cipher.seal(lead, block), "a block is sealed");
    stored += lead + block;
  }
  return stored;
}

std::string without_checksums(std::string_view stored) {
  backup::ByteReader reader(stored.substr(std::string_view("QUORATE\n").size() + sizeof(uint16_t)));
  std::string parts(reader.take(reader.number<uint16_t>()));
  for (reader.take(kDigestBytes); !reader.at_end(); reader.take(kTagBytes)) {
    parts.append(kPartBreak).append(reader.take(reader.number<uint32_t>() + sizeof(uint32_t)));
  }
  return parts;
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string content = "some content, and then some more content";
  const std::string parts = without_checksums(sealed(content, {}));
  require(required(opened(with_checksums(split(parts, kPartBreak)), 100)) == content, "the checksums are sound");
  const auto input = [](Mode mode, const std::string& rest) { return std::string{mode, 'x'} + rest; };
  return {input(kStored, sealed(content, {})), input(kStored, sealed(content, kKeyring)), input(kParts, parts),
          input(kContent, content)};
}

void check(std::string_view input) {
  const int mode = take_byte(input) % kModes;
  const size_t piece = 1 + take_byte(input);
  if (mode == kContent) {
    std::string stored = sealed(input, piece % 2 == 0 ? kKeyring : backup::Keyring());
    require(required(opened(stored, piece)) == input, "content reads back the same");
    stored[piece * input.size() % stored.size()] ^= 1;
    require(!opened(stored, piece), "an altered object is refused");
    return;
  }
  const std::string stored = mode == kParts ? with_checksums(split(input, kPartBreak)) : std::string(input);
  const auto slowly = opened(stored, piece);
  const auto quickly = opened(stored, 4096);
  require(slowly ? quickly && *slowly == *quickly : !quickly, "the size of reads makes no difference");
}

}  // namespace quorate::fuzz
