#pragma once

#include <string>

namespace quorate::cli {

// The hunks that `diff -u` would print. Texts that differ in thousands of lines get one that replaces them all.
std::string unified_diff(const std::string& before, const std::string& after);

}  // namespace quorate::cli
