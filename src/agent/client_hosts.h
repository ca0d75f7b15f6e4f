#pragma once

#include <string>
#include <vector>

namespace quorate::agent {

// The addresses that have a TCP connection to this port, sorted. With very many, it is only some of them.
std::vector<std::string> hosts_connected_to(int port);

}  // namespace quorate::agent
