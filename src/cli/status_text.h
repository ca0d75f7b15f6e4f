#pragma once

#include <span>
#include <vector>

#include "lib/base/json.h"

// How `status` looks to people.
namespace quorate::cli {

void print_cluster(const json::value& object, std::span<const json::value> members);
// Sorts them, the worst first.
void rank(std::vector<json::value>& clusters);
void print_fleet(std::span<const json::value> clusters);

}  // namespace quorate::cli
