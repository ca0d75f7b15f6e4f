#include "cli/words.h"

#include <algorithm>

#include "backup/maintenance/work.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

constexpr size_t kShortestStem = 4;

// Case and separators are the commonest slips, and cost nothing.
std::string folded(std::string_view word) {
  std::string text;
  for (const unsigned char letter : word) {
    if (letter != '-' && letter != '_') text += static_cast<char>(std::tolower(letter));
  }
  return text;
}

// Insertions, deletions, changes, and swaps of neighbours.
size_t edits_between(const std::string& one, const std::string& other) {
  std::vector<std::vector<size_t>> cost(one.size() + 1, std::vector<size_t>(other.size() + 1));
  for (size_t i = 0; i <= one.size(); ++i) {
    for (size_t j = 0; j <= other.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t change = one[i - 1] == other[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string nearest(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string word = folded(typed);
  const size_t tolerated = std::max<size_t>(word.size() / 3, 1);
  std::string best;
  size_t least = tolerated + 2;
  for (const std::string& candidate : candidates) {
    const std::string other = folded(candidate);
    size_t cost = edits_between(word, other);
    if (cost > tolerated) {
      // Such as storageClassName for className: worse than any slip, and better than nothing.
      const bool overlaps = word.find(other) != std::string::npos || other.find(word) != std::string::npos;
      if (!overlaps || std::min(word.size(), other.size()) < kShortestStem) continue;
      cost = tolerated + 1;
    }
    if (cost >= least) continue;
    least = cost;
    best = candidate;
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string meant = nearest(typed, candidates);
  return meant.empty() ? "" : format("; did you mean {}?", meant);
}

std::string rough_duration(Duration duration) {
  if (duration >= 2 * 365 * 24h) return "years";
  if (duration >= 48h) return format("{}d", duration / 24h);
  const Duration unit = duration >= 10min ? Duration(1min) : Duration(1s);
  return format_duration(duration - duration % unit);
}

std::string signed_size(int64_t bytes) {
  return bytes == 0 ? "0" : (bytes > 0 ? "+" : "-") + maintenance::describe_size(std::abs(bytes));
}

std::string for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/:._-+@").find(static_cast<char>(letter)) != std::string::npos;
  };
  if (std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string flag_for_shell(std::string_view flag, const std::string& value) {
  return value.empty() ? "" : format(" {}{}{}", flag, value.starts_with('-') ? '=' : ' ', for_shell(value));
}

}  // namespace quorate::cli
