#include "backup/merge/last_pass.h"

#include <algorithm>

namespace quorate::merge {
namespace {

constexpr int64_t kChunk = 64 << 10;
// Neighbours are freed with one call, so it pays to wait for this share of the file.
constexpr size_t kRoundsOfFreeing = 16;
// Neighbours by revision are mostly neighbours in a file, so one read serves many small values.
constexpr int64_t kLeastRead = 8 << 10;
constexpr int64_t kLongestReadAhead = 256 << 10;

}  // namespace

LastPass::LastPass(const File& file) : file_(file), unread_(file.size() / kChunk + 1) {}

void LastPass::expect(int64_t offset, int64_t size) {
  for (int64_t chunk = offset / kChunk; chunk <= (offset + size - 1) / kChunk; ++chunk) ++unread_[chunk];
}

void LastPass::free_the_rest() {
  for (int64_t chunk = 0; chunk < std::ssize(unread_); ++chunk) {
    if (unread_[chunk] == 0) spent_.push_back(chunk);
  }
  free_spent_chunks();
}

void LastPass::free_spent_chunks() {
  std::ranges::sort(spent_);
  for (size_t first = 0, end = 1; first < spent_.size(); first = end++) {
    while (end < spent_.size() && spent_[end] == spent_[end - 1] + 1) ++end;
    file_.discard(spent_[first] * kChunk, static_cast<int64_t>(end - first) * kChunk);
  }
  spent_.clear();
}

Result<std::string_view> LastPass::read(int64_t offset, int64_t size) {
  const int64_t held = std::ssize(bytes_);
  if (offset < start_ || offset + size > start_ + held) {
    const bool goes_on = offset >= start_ && offset <= start_ + held + kLeastRead;
    const int64_t ahead = goes_on ? std::clamp(2 * held, kLeastRead, kLongestReadAhead) : kLeastRead;
    start_ = offset;
    bytes_.resize(std::max(size, std::min(ahead, file_.size() - offset)));
    QUORATE_TRY(file_.read(offset, bytes_));
  }
  for (int64_t chunk = offset / kChunk; chunk <= (offset + size - 1) / kChunk; ++chunk) {
    if (--unread_[chunk] == 0) spent_.push_back(chunk);
  }
  if (spent_.size() > unread_.size() / kRoundsOfFreeing) free_spent_chunks();
  return std::string_view(bytes_).substr(offset - start_, size);
}

}  // namespace quorate::merge
