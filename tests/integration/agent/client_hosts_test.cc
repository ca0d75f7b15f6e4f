#include "agent/client_hosts.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/net/listener.h"
#include "lib/net/socket.h"

namespace quorate::agent {
namespace {

using testing::ElementsAre;

class ClientHosts : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, ClientHosts, testing::Values("", "127.0.0.1"));

TEST_P(ClientHosts, AreThoseThatAreConnectedToThePortNow) {
  const auto listener = net::listen_on(GetParam(), 0);
  ASSERT_TRUE(listener);
  const uint16_t port = net::port_of(*listener);
  EXPECT_THAT(hosts_connected_to(port), ElementsAre());
  const auto address = net::ip_address("127.0.0.1", port).value_or(net::Address{});
  const auto first = net::Socket::connect(address, net::Deadline(10s));
  const auto second = net::Socket::connect(address, net::Deadline(10s));
  ASSERT_TRUE(first && second);
  EXPECT_THAT(hosts_connected_to(port), ElementsAre("127.0.0.1"));
}

}  // namespace
}  // namespace quorate::agent
