#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.h"

// Words that people type, and words that are shown to them.
namespace quorate::cli {

// The candidate that `typed` is most likely a slip for; empty if none is near.
std::string nearest(std::string_view typed, const std::vector<std::string>& candidates);
// "; did you mean X?", or nothing.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates);

// In its largest unit or two, such as 45s, 3h20m or 12d.
std::string rough_duration(Duration duration);
// Such as +1.5Mi, -200B or 0.
std::string signed_size(int64_t bytes);

// Quoted, if a shell would not take it as it is.
std::string for_shell(const std::string& word);
// Such as " -n prod"; nothing for an empty value.
std::string flag_for_shell(std::string_view flag, const std::string& value);

}  // namespace quorate::cli
