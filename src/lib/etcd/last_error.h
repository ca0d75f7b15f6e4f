#pragma once

#include <string>
#include <string_view>

namespace quorate::etcd {

// What a line of etcd's output gives as the reason for its end, in short; empty for any other line.
std::string last_error_in(std::string_view line);

}  // namespace quorate::etcd
