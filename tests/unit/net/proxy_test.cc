#include "lib/net/proxy.h"

#include <gtest/gtest.h>

#include "lib/base/base64.h"
#include "lib/net/url.h"

namespace quorate::net {
namespace {

TEST(Proxy, ItsUrlMayLackASchemeAndHoldAnEscapedPassword) {
  const auto plain = parse_proxy("squid:3128");
  EXPECT_EQ(host_and_port(plain->host, plain->port) + plain->authorization, "squid:3128");
  EXPECT_EQ(parse_proxy("http://me:a%40b%25@[::1]:8080/")->authorization, "Basic " + base64_encode("me:a@b%"));
  EXPECT_EQ(parse_proxy("http://me:100%@squid").error().cause, "a percent sign in it must be written as %25");
  EXPECT_TRUE(parse_proxy("https://squid").failed_with(Code::InvalidURL));
  EXPECT_TRUE(parse_proxy("squid:port").failed_with(Code::InvalidURL));
}

TEST(Proxy, ADomainExemptsItselfAndItsSubdomains) {
  for (const char* list : {"example.test", ".example.test", "*.example.test", "a, Example.Test:443 ,b", "*"}) {
    EXPECT_TRUE(is_exempt_from_proxy("example.test", 443, list)) << list;
    EXPECT_TRUE(is_exempt_from_proxy("s3.example.test", 443, list)) << list;
  }
  for (const char* list : {"", ",", "ample.test", "example.test:80", "s3.example.test", "0.0.0.0/0"}) {
    EXPECT_FALSE(is_exempt_from_proxy("example.test", 443, list)) << list;
  }
}

TEST(Proxy, AnAddressIsExemptByItselfOrByItsRange) {
  for (const char* list : {"10.1.2.3", "10.1.2.3:80", "10.0.0.0/15"}) {
    EXPECT_TRUE(is_exempt_from_proxy("10.1.2.3", 80, list)) << list;
  }
  for (const char* list : {"2.3", "10.0.0.0/16", "10.1.2.3/33", "10.1.2.3/", "::/0"}) {
    EXPECT_FALSE(is_exempt_from_proxy("10.1.2.3", 80, list)) << list;
  }
  for (const char* list : {"fd00:0::1", "[fd00::1]:80", "fd00::/8"}) {
    EXPECT_TRUE(is_exempt_from_proxy("fd00::1", 80, list)) << list;
  }
}

}  // namespace
}  // namespace quorate::net
