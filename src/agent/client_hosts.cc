#include "agent/client_hosts.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <array>
#include <charconv>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

namespace quorate::agent {
namespace {

constexpr size_t kMostHosts = 256;
constexpr size_t kDigitsInWord = 8;

uint32_t from_hex(std::string_view digits) {
  uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

// The kernel prints an address as one or four words, each as this machine would read it from memory.
std::string as_text(std::string_view digits) {
  std::array<uint32_t, 4> words{};
  const size_t count = std::min(digits.size() / kDigitsInWord, words.size());
  for (size_t index = 0; index < count; ++index)
    words.at(index) = from_hex(digits.substr(index * kDigitsInWord, kDigitsInWord));
  const bool is_mapped = count == 4 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(count == 1 || is_mapped ? AF_INET : AF_INET6, &words.at(is_mapped ? 3 : 0), text.data(), text.size());
  return text.data();
}

}  // namespace

std::vector<std::string> hosts_connected_to(int port) {
  std::set<std::string> hosts;
  for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream table(path);
    for (std::string line; hosts.size() < kMostHosts && std::getline(table, line);) {
      std::string slot;
      std::string local;
      std::string remote;
      std::string state;
      std::istringstream(line) >> slot >> local >> remote >> state;
      if (from_hex(state) == TCP_ESTABLISHED && std::cmp_equal(from_hex(local.substr(local.find(':') + 1)), port))
        hosts.insert(as_text(std::string_view(remote).substr(0, remote.find(':'))));
    }
  }
  return {hosts.begin(), hosts.end()};
}

}  // namespace quorate::agent
