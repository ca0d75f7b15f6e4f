#include "lib/kube/packer.h"

#include <zstd.h>

#include <boost/json/parse.hpp>
#include <limits>
#include <memory>
#include <new>

namespace quorate::kube {
namespace {

// Each object that is packed costs a pass over the sample.
constexpr size_t kLongestSample = 16 << 10;
constexpr int kLevel = 1;

}  // namespace

// With its own output and room enough, zstd fails only for want of memory.
std::string Packer::pack(const json::value& object) {
  const std::string text = json::dump(object);
  std::call_once(sampled_, [&] { sample_ = text.substr(0, kLongestSample); });
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  std::string room(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress_usingDict(context.get(), room.data(), room.size(), text.data(), text.size(),
                                              sample_.data(), sample_.size(), kLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return room.substr(0, size);
}

json::value Packer::unpack(const std::string& packed, boost::json::storage_ptr storage) const {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  std::string text(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  const size_t size = ZSTD_decompress_usingDict(context.get(), text.data(), text.size(), packed.data(), packed.size(),
                                                sample_.data(), sample_.size());
  if (size != text.size()) throw std::bad_alloc();
  // It was judged when it arrived.
  boost::json::parse_options options;
  options.max_depth = std::numeric_limits<int>::max();
  options.allow_invalid_utf8 = true;
  boost::json::error_code error;
  return boost::json::parse(text, error, std::move(storage), options);
}

}  // namespace quorate::kube
