#include "backup/druid/decompress.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>

#include "lib/base/format.h"

namespace quorate::druid {
namespace {

Error truncated() { return {Code::Damaged, "", "it is truncated: its compressed data ends early"}; }
Error altered(std::string_view detail) { return {Code::Damaged, "", format("it was altered: {}", detail)}; }

// The packed bytes, a chunk at a time.
class Input {
 public:
  explicit Input(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  // Empty at the end.
  Result<std::span<char>> next() {
    const auto count = source_->read(chunk_);
    QUORATE_TRY(count);
    return std::span(chunk_).first(*count);
  }

 private:
  std::unique_ptr<Source> source_;
  std::vector<char> chunk_ = std::vector<char>(128 << 10);
};

class Inflater final : public Source {
 public:
  Inflater(std::unique_ptr<Source> packed, bool is_gzip)
      : input_(std::move(packed)), state_(inflateInit2(&stream_, is_gzip ? MAX_WBITS + 16 : MAX_WBITS)) {}
  Inflater(Inflater&&) = delete;
  ~Inflater() override { inflateEnd(&stream_); }

  Result<size_t> read(std::span<char> buffer) override {
    const auto room = static_cast<uInt>(std::min<size_t>(buffer.size(), std::numeric_limits<uInt>::max()));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0) QUORATE_TRY(refill());
      const bool has_input = stream_.avail_in > 0;
      if (state_ == Z_STREAM_END && !has_input) break;
      // Go reads on into a further gzip member, too.
      if (state_ == Z_STREAM_END) state_ = inflateReset(&stream_);
      if (state_ == Z_OK) state_ = inflate(&stream_, Z_NO_FLUSH);
      if (state_ == Z_BUF_ERROR) return truncated();
      if (state_ != Z_OK && state_ != Z_STREAM_END)
        return altered(stream_.msg != nullptr ? stream_.msg : zError(state_));
    }
    return size_t{room - stream_.avail_out};
  }

 private:
  Status refill() {
    const auto chunk = input_.next();
    QUORATE_TRY(chunk);
    stream_.next_in = reinterpret_cast<Bytef*>(chunk->data());
    stream_.avail_in = chunk->size();
    return {};
  }

  Input input_;
  z_stream stream_{};
  int state_;
};

// Go's compress/lzw with its lowest bits first and literals of 8 bits: GIF's variant, and not that of Unix compress.
class LzwDecoder final : public Source {
 public:
  explicit LzwDecoder(std::unique_ptr<Source> packed) : input_(std::move(packed)) {}

  Result<size_t> read(std::span<char> buffer) override {
    size_t filled = 0;
    while (filled < buffer.size() && !(ended_ && unread_.empty())) {
      if (unread_.empty()) QUORATE_TRY(decode_next());
      const size_t count = unread_.copy(buffer.data() + filled, buffer.size() - filled);
      unread_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 private:
  static constexpr unsigned kClear = 256;
  static constexpr unsigned kEnd = 257;
  static constexpr unsigned kFirstWord = 258;
  static constexpr unsigned kCodes = 4096;
  static constexpr unsigned kNarrowest = 9;

  // An earlier code's word and one more byte.
  struct Word {
    uint16_t stem = 0;
    char last = 0;
  };

  Status decode_next() {
    while (bit_count_ < width_) {
      if (packed_.empty()) {
        const auto chunk = input_.next();
        QUORATE_TRY(chunk);
        if (chunk->empty()) return truncated();
        packed_ = *chunk;
      }
      bits_ |= unsigned{static_cast<uint8_t>(packed_.front())} << bit_count_;
      bit_count_ += 8;
      packed_ = packed_.subspan(1);
    }
    const unsigned code = bits_ & ((1U << width_) - 1);
    bits_ >>= width_;
    bit_count_ -= width_;

    if (code == kEnd) {
      ended_ = true;
    } else if (code == kClear) {
      width_ = kNarrowest;
      free_code_ = kFirstWord;
      previous_ = kClear;
    } else if (code < free_code_ || (code == free_code_ && previous_ != kClear)) {
      emit(code);
    } else {
      return altered("its LZW data has an unknown code");
    }
    return {};
  }

  void emit(unsigned code) {
    // Each code defines the next word: the previous word and this one's first byte. It may be that very word.
    const bool defines = previous_ != kClear && free_code_ < kCodes;
    if (defines) words_[free_code_] = {static_cast<uint16_t>(previous_), previous_first_};
    size_t start = spelling_.size();
    unsigned rest = code;
    for (; rest >= kFirstWord; rest = words_[rest].stem) spelling_[--start] = words_[rest].last;
    spelling_[--start] = previous_first_ = static_cast<char>(rest);
    unread_ = {&spelling_[start], spelling_.size() - start};
    previous_ = code;
    if (!defines) return;
    words_[free_code_++].last = previous_first_;
    if (free_code_ == 1U << width_ && free_code_ < kCodes) ++width_;
  }

  Input input_;
  std::span<char> packed_;
  unsigned bits_ = 0;
  unsigned bit_count_ = 0;
  unsigned width_ = kNarrowest;

  std::array<Word, kCodes> words_{};
  unsigned free_code_ = kFirstWord;
  unsigned previous_ = kClear;
  char previous_first_ = 0;

  std::array<char, kCodes> spelling_{};  // filled from the back
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Source> decompress(std::unique_ptr<Source> packed, Compression compression) {
  if (compression == Compression::None) return packed;
  if (compression == Compression::Lzw) return std::make_unique<LzwDecoder>(std::move(packed));
  return std::make_unique<Inflater>(std::move(packed), compression == Compression::Gzip);
}

}  // namespace quorate::druid
