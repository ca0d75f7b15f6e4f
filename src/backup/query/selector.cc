#include "backup/query/selector.h"

#include <algorithm>
#include <ranges>

#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::query {
namespace {

constexpr size_t kWidestShown = 200;

}  // namespace

Nearest::Nearest(Selector selector)
    : selector_(std::move(selector)),
      slashes_(std::ranges::count(selector_.text, '/') + (selector_.text.ends_with('/') ? 0 : 1)) {}

// One slip leaves the beginning and the end alike, so what lies between those is the distance.
void Nearest::weigh(std::string_view candidate) {
  const std::string_view typed = selector_.text;
  const size_t head = std::ranges::mismatch(typed, candidate).in1 - typed.begin();
  const auto rest = typed.substr(head) | std::views::reverse;
  const size_t tail = std::ranges::mismatch(rest, candidate.substr(head) | std::views::reverse).in1 - rest.begin();
  // What was typed counts for more, or the shortest key would be near to anything.
  const size_t distance = 4 * (typed.size() - head - tail) + std::min<size_t>(candidate.size() - head - tail, 3);
  if (best_ && distance >= least_) return;
  best_ = candidate;
  least_ = distance;
}

void Nearest::offer(std::string_view key) {
  if (!selector_.is_prefix) return weigh(key);
  // A slash may be missing or too many.
  size_t end = 0;
  for (int64_t slashes = 1; slashes <= slashes_ + 1 && end < key.size(); ++slashes) {
    end = std::min(key.find('/', end), key.size() - 1) + 1;
    if (slashes >= slashes_ - 1 || end == key.size()) weigh(key.substr(0, end));
  }
}

std::string Nearest::complaint(std::string_view when) const {
  return format("{} {} at {}{}", selector_.is_prefix ? "no key begins with" : "there is no key",
                fit(printable(selector_.text), kWidestShown), when,
                best_ ? "; the nearest is " + fit(printable(*best_), kWidestShown) : "");
}

}  // namespace quorate::query
