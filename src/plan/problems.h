#pragma once

#include <string>
#include <vector>

#include "plan/situation.h"

namespace quorate::plan {

// Something that needs a person. The message says what to do.
struct Problem {
  std::string code;
  std::string message;
};

// The gravest first.
std::vector<Problem> problems_of(const Situation& cluster);
std::vector<Problem> certificate_problems_of(const Situation& cluster);
// What is worth knowing and stops nothing.
std::vector<std::string> warnings_of(const Situation& cluster);

}  // namespace quorate::plan
