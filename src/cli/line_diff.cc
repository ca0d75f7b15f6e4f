#include "cli/line_diff.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <sstream>
#include <vector>

#include "lib/base/format.h"

namespace quorate::cli {
namespace {

constexpr size_t kContextLines = 3;
constexpr size_t kMostComparisons = 4'000'000;

using TextLines = std::span<const std::string>;

std::vector<std::string> split_at_newlines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream input(text);
  for (std::string line; std::getline(input, line);) lines.push_back(std::move(line));
  return lines;
}

void mark_all(char mark, TextLines lines, std::vector<std::string>& marked) {
  for (const std::string& line : lines) marked.push_back(mark + line);
}

// Keeps the longest common subsequence.
void mark_changes(TextLines before, TextLines after, std::vector<std::string>& marked) {
  size_t row = 0;
  size_t column = 0;
  const size_t width = after.size() + 1;
  if (before.size() * after.size() <= kMostComparisons) {
    std::vector<uint16_t> kept((before.size() + 1) * width);
    const auto at = [&](size_t i, size_t j) -> uint16_t& { return kept[(i * width) + j]; };
    for (size_t i = before.size(); i-- > 0;) {
      for (size_t j = after.size(); j-- > 0;)
        at(i, j) =
            before[i] == after[j] ? static_cast<uint16_t>(at(i + 1, j + 1) + 1) : std::max(at(i + 1, j), at(i, j + 1));
    }
    while (row < before.size() && column < after.size()) {
      if (before[row] == after[column]) {
        marked.push_back(' ' + before[row++]);
        ++column;
      } else if (at(row + 1, column) >= at(row, column + 1)) {
        marked.push_back('-' + before[row++]);
      } else {
        marked.push_back('+' + after[column++]);
      }
    }
  }
  mark_all('-', before.subspan(row), marked);
  mark_all('+', after.subspan(column), marked);
}

// Every line, behind a blank, a minus or a plus.
std::vector<std::string> marked_lines(TextLines before, TextLines after) {
  const size_t shorter = std::min(before.size(), after.size());
  size_t head = 0;
  while (head < shorter && before[head] == after[head]) ++head;
  size_t tail = 0;
  while (head + tail < shorter && before[before.size() - 1 - tail] == after[after.size() - 1 - tail]) ++tail;
  std::vector<std::string> marked;
  mark_all(' ', before.first(head), marked);
  mark_changes(before.subspan(head, before.size() - head - tail), after.subspan(head, after.size() - head - tail),
               marked);
  mark_all(' ', before.last(tail), marked);
  return marked;
}

// An empty range is named by the line before it.
std::string hunk_range(size_t skipped, size_t count) { return format("{},{}", skipped + (count > 0 ? 1 : 0), count); }

}  // namespace

std::string unified_diff(const std::string& before, const std::string& after) {
  const std::vector<std::string> marked = marked_lines(split_at_newlines(before), split_at_newlines(after));
  const auto is_shown = [&](size_t index) {
    const size_t first = index - std::min(index, kContextLines);
    const TextLines near = TextLines(marked).subspan(first, std::min(marked.size(), index + kContextLines + 1) - first);
    return std::ranges::any_of(near, [](const std::string& line) { return line[0] != ' '; });
  };
  std::string text;
  size_t old_lines = 0;
  size_t new_lines = 0;
  for (size_t index = 0; index < marked.size();) {
    const bool shows = is_shown(index);
    const size_t old_start = old_lines;
    const size_t new_start = new_lines;
    std::string hunk;
    for (; index < marked.size() && is_shown(index) == shows; ++index) {
      if (marked[index][0] != '+') ++old_lines;
      if (marked[index][0] != '-') ++new_lines;
      hunk += marked[index] + '\n';
    }
    if (shows)
      text += format("@@ -{} +{} @@\n{}", hunk_range(old_start, old_lines - old_start),
                     hunk_range(new_start, new_lines - new_start), hunk);
  }
  return text;
}

}  // namespace quorate::cli
