#include "backup/format/envelope.h"

#include <zstd.h>

#include <algorithm>
#include <array>

#include "backup/format/block_cipher.h"
#include "backup/format/bytes.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::backup {
namespace {

constexpr std::string_view kMagic = "QUORATE\n";
constexpr uint16_t kVersion = 1;
constexpr size_t kHeaderLeadBytes = kMagic.size() + 2 * sizeof(uint16_t);
constexpr size_t kDigestBytes = 8;
constexpr size_t kSaltBytes = 32;
constexpr size_t kBlockLeadBytes = 2 * sizeof(uint32_t);
constexpr size_t kBlockBytes = size_t{1} << 20;
// Higher levels gain little on etcd's data, and take processor time from etcd.
constexpr int kCompressionLevel = 1;

std::string digest(std::string_view header) { return derive("", header).substr(0, kDigestBytes); }
std::string id_of(const Key& key) { return derive(key.secret, "key ID").substr(0, kDigestBytes); }

void append_text(std::string& bytes, std::string_view text) {
  append_number(bytes, static_cast<uint16_t>(text.size()));
  bytes += text;
}

std::string make_header(const std::string& object, const Keyring& keyring) {
  const bool encrypts = !keyring.keys.empty();
  std::string fields;
  append_text(fields, object);
  append_text(fields, pki::random_hex(kSaltBytes / 2));
  append_text(fields, encrypts ? id_of(keyring.keys.front()) : "");
  append_text(fields, encrypts ? keyring.keys.front().name : "");
  std::string header(kMagic);
  append_number(header, kVersion);
  append_text(header, fields);
  return header + digest(header);
}

class SealingSink final : public Sink {
 public:
  SealingSink(std::unique_ptr<Sink> stored, const std::string& object, const Keyring& keyring)
      : stored_(std::move(stored)),
        object_(object),
        header_(make_header(object, keyring)),
        cipher_(keyring.keys.empty() ? "" : keyring.keys.front().secret, header_) {}

  Status write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kBlockBytes - waiting_.size());
      bytes.remove_prefix(part.size());
      if (part.size() == kBlockBytes) {
        QUORATE_TRY(write_block(part));
        continue;
      }
      waiting_.reserve(kBlockBytes);
      waiting_ += part;
      if (waiting_.size() < kBlockBytes) continue;
      QUORATE_TRY(write_block(waiting_));
      waiting_.clear();
    }
    return {};
  }

  Status finish() override {
    if (!waiting_.empty()) QUORATE_TRY(write_block(waiting_));
    QUORATE_TRY(write_block(""));
    return stored_->finish();
  }

 private:
  Status write_block(std::string_view content) {
    if (!header_.empty()) QUORATE_TRY(stored_->write(std::exchange(header_, {})));
    const size_t room = ZSTD_compressBound(content.size());
    block_.resize(std::max(block_.size(), room + BlockCipher::kTagBytes));
    size_t size = 0;
    if (!content.empty()) {
      size = ZSTD_compressCCtx(zstd_.get(), block_.data(), room, content.data(), content.size(), kCompressionLevel);
      if (ZSTD_isError(size) != 0) return Error{Code::SealFailed, "compress " + object_, ZSTD_getErrorName(size)};
    }
    std::string lead;
    append_number(lead, static_cast<uint32_t>(size));
    append_number(lead, static_cast<uint32_t>(content.size()));
    const std::span block(block_.data(), size + BlockCipher::kTagBytes);
    if (!cipher_.seal(lead, block)) return Error{Code::SealFailed, "seal " + object_, "OpenSSL refused AES-256-GCM"};
    QUORATE_TRY(stored_->write(lead));
    return stored_->write({block.data(), block.size()});
  }

  std::unique_ptr<Sink> stored_;
  std::string object_;
  std::string header_;  // until it is written
  BlockCipher cipher_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string waiting_;
  std::string block_;
};

class UnsealingSource final : public Source {
 public:
  UnsealingSource(std::unique_ptr<Source> stored, std::string object, Keyring keyring, int64_t limit)
      : stored_(std::move(stored)), object_(std::move(object)), keyring_(std::move(keyring)), limit_(limit) {}

  Result<size_t> read(std::span<char> buffer) override {
    if (failure_) return *failure_;
    auto count = read_checked(buffer);
    if (!count) failure_ = count.error();
    return count;
  }

 private:
  Result<size_t> read_checked(std::span<char> buffer) {
    if (!cipher_) QUORATE_TRY(read_header());
    if (unread_.empty() && !ended_) {
      const auto size = read_block();
      QUORATE_TRY(size);
      if (*size == 0) return 0;
      if (*size <= buffer.size()) return expand(buffer.first(*size));
      content_.resize(*size);
      QUORATE_TRY(expand(content_));
      unread_ = content_;
    }
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }

  Status read_header() {
    std::string header(kHeaderLeadBytes, '\0');
    QUORATE_TRY(fill(header));
    ByteReader lead(header);
    if (lead.take(kMagic.size()) != kMagic) return damaged("it does not begin as Quorate's objects do");
    const auto version = lead.number<uint16_t>();
    const size_t size = lead.number<uint16_t>();
    header.resize(kHeaderLeadBytes + size + kDigestBytes);
    QUORATE_TRY(fill(std::span(header).subspan(kHeaderLeadBytes)));
    const std::string_view covered(header.data(), kHeaderLeadBytes + size);
    if (!header.ends_with(digest(covered))) return damaged("its header has been altered");
    if (version != kVersion) {
      return failure(Code::UnknownFormat, format("it is in format {}, and this release reads {}", version, kVersion));
    }

    ByteReader fields(covered.substr(kHeaderLeadBytes));
    const auto text = [&] { return fields.take(fields.number<uint16_t>()); };
    if (const auto written_as = text(); written_as != object_) {
      return damaged(format("it was written as {}, and has been renamed or swapped", written_as));
    }
    text();  // the salt, which counts as part of the header
    const std::string_view key_id = text();
    const std::string_view key_name = text();
    if (key_id.empty() && keyring_.refuses_plain_objects) {
      return damaged(
          "it is not encrypted, though older objects are, so anyone may have written it. If encryption was "
          "turned off at that time, restore with no keys");
    }
    const auto key = std::ranges::find(keyring_.keys, key_id, id_of);
    if (!key_id.empty() && key == keyring_.keys.end()) {
      return failure(Code::WrongKey,
                     format("it is encrypted with the key that was named '{}', and {}", key_name,
                            keyring_.keys.empty() ? "no key was given" : "none of those given is that key"));
    }
    cipher_.emplace(key_id.empty() ? "" : key->secret, header);
    return {};
  }

  // Leaves the checked payload in `block_`, and tells the size of its content.
  Result<size_t> read_block() {
    const int64_t start = position_;
    const auto altered = [&] { return damaged(format("the block at byte {} has been altered", start)); };
    std::string lead(kBlockLeadBytes, '\0');
    QUORATE_TRY(fill(lead));
    ByteReader sizes(lead);
    const size_t stored_size = sizes.number<uint32_t>();
    const size_t size = sizes.number<uint32_t>();
    if (size > kBlockBytes || stored_size > ZSTD_compressBound(kBlockBytes)) return altered();
    block_.resize(stored_size + BlockCipher::kTagBytes);
    QUORATE_TRY(fill(block_));
    if (!cipher_->open(lead, block_)) return altered();
    total_ += static_cast<int64_t>(size);
    if (total_ > limit_) return damaged(format("it holds more than the {} bytes that are allowed", limit_));
    if (size > 0) return size;

    const auto beyond = stored_->read(lead);
    QUORATE_TRY(beyond);
    if (*beyond > 0) return damaged(format("it goes on after its end, at byte {}", position_));
    ended_ = true;
    return 0;
  }

  Result<size_t> expand(std::span<char> content) {
    const size_t size = ZSTD_decompressDCtx(zstd_.get(), content.data(), content.size(), block_.data(),
                                            block_.size() - BlockCipher::kTagBytes);
    if (size != content.size()) return damaged("a block does not expand to the size that it states");
    return size;
  }

  Status fill(std::span<char> buffer) {
    while (!buffer.empty()) {
      const auto count = stored_->read(buffer);
      QUORATE_TRY(count);
      if (*count == 0) return damaged(format("it is cut short at byte {}", position_));
      position_ += static_cast<int64_t>(*count);
      buffer = buffer.subspan(*count);
    }
    return {};
  }

  [[nodiscard]] Error failure(Code code, std::string cause) const {
    return {code, "read " + object_, std::move(cause)};
  }
  [[nodiscard]] Error damaged(std::string cause) const { return failure(Code::DamagedObject, std::move(cause)); }

  std::unique_ptr<Source> stored_;
  std::string object_;
  Keyring keyring_;
  int64_t limit_;
  std::optional<BlockCipher> cipher_;  // once the header has been read
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string block_;
  std::string content_;
  std::string_view unread_;
  int64_t position_ = 0;
  int64_t total_ = 0;
  bool ended_ = false;
  std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<Sink> seal(std::unique_ptr<Sink> stored, const std::string& key, const Keyring& keyring) {
  return std::make_unique<SealingSink>(std::move(stored), key, keyring);
}

std::unique_ptr<Source> unseal(std::unique_ptr<Source> stored, const std::string& key, const Keyring& keyring,
                               int64_t limit) {
  return std::make_unique<UnsealingSource>(std::move(stored), key, keyring, limit);
}

Result<std::unique_ptr<Sink>> create_object(stores::Store& store, const std::string& key, const Keyring& keyring) {
  auto stored = store.create(key);
  QUORATE_TRY(stored);
  return seal(*std::move(stored), key, keyring);
}

Result<std::unique_ptr<Source>> open_object(stores::Store& store, const std::string& key, const Keyring& keyring,
                                            int64_t limit) {
  auto stored = store.open(key);
  QUORATE_TRY(stored);
  return unseal(*std::move(stored), key, keyring, limit);
}

std::string current_key_id(const Keyring& keyring) {
  return keyring.keys.empty() ? "" : format("{:016x}", ByteReader(id_of(keyring.keys.front())).number<uint64_t>());
}

Status write_object(stores::Store& store, const std::string& key, const Keyring& keyring, std::string_view content) {
  const auto sink = create_object(store, key, keyring);
  QUORATE_TRY(sink);
  QUORATE_TRY((*sink)->write(content));
  return (*sink)->finish();
}

Result<std::string> read_object(stores::Store& store, const std::string& key, const Keyring& keyring, int64_t limit) {
  const auto source = open_object(store, key, keyring, limit);
  QUORATE_TRY(source);
  std::string content;
  std::array<char, 4096> buffer{};
  while (true) {
    const auto count = (*source)->read(buffer);
    QUORATE_TRY(count);
    if (*count == 0) return content;
    content.append(buffer.data(), *count);
  }
}

}  // namespace quorate::backup
