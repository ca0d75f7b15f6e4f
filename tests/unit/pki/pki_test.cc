#include "lib/pki/pki.h"

#include <gtest/gtest.h>

#include "lib/pki/digest.h"

namespace quorate::pki {
namespace {

constexpr Time kNow{500000h};

Profile server(std::vector<std::string> names) {
  return {.common_name = "leaf", .names = std::move(names), .server = true, .not_before = kNow, .not_after = kNow + 2h};
}

TEST(Pki, ALeafVerifiesOnlyForItsCaNamesUsageAndTime) {
  const KeyPair ca = *make_ca("ca", kNow, kNow + 10h);
  const std::string key = *make_key();
  const std::string leaf = *sign(ca, *make_request(key), server({"*.peer.ns.svc", "127.0.0.1", "::1"}));
  EXPECT_TRUE(check_pair({leaf, key}));
  EXPECT_TRUE(verify(leaf, ca.certificate, {.at = kNow, .server = true, .names = {"a.peer.ns.svc", "::1"}}));
  EXPECT_EQ(verify(leaf, ca.certificate, {.at = kNow, .names = {"b"}}).error().cause, "its names do not cover b");
  EXPECT_EQ(verify(leaf, ca.certificate, {.at = kNow, .client = true}).error().cause, "it lacks the clientAuth usage");
  EXPECT_EQ(verify(leaf, ca.certificate, {.at = kNow + 3h}).error().cause, "certificate has expired");
  EXPECT_FALSE(verify(leaf, make_ca("ca", kNow, kNow + 10h)->certificate, {.at = kNow}));
}

TEST(Pki, ALeafNeverOutlivesItsCa) {
  const KeyPair ca = *make_ca("ca", kNow, kNow + 1h);
  const CertificateInfo leaf = *inspect(issue(ca, server({}))->certificate);
  EXPECT_EQ(leaf.not_after, kNow + 1h);
  EXPECT_FALSE(leaf.is_ca);
  EXPECT_TRUE(inspect(ca.certificate)->is_ca);
}

TEST(Pki, OneNameCannotCarryAnother) {
  const std::vector<std::string> names{"a,DNS:b", "10.0.0.1"};
  EXPECT_EQ(inspect(make_self_signed(server(names))->certificate)->names, names);
}

TEST(Pki, ReadsPemAsEditorsSaveIt) {
  const KeyPair ca = *make_ca("ca", kNow, kNow + 1h);
  const auto windows = [](const std::string& pem) {
    std::string text;
    for (const char c : pem) text += c == '\n' ? std::string("\r\n") : std::string(1, c);
    return "\xEF\xBB\xBF" + text;
  };
  EXPECT_EQ(*normalize_certificates(windows(ca.certificate + "# again\n" + ca.certificate)),
            ca.certificate + ca.certificate);
  EXPECT_EQ(*normalize_key(windows(ca.key)), ca.key);
}

TEST(Pki, NamesWhatIsWrongWithoutQuotingIt) {
  const KeyPair ca = *make_ca("ca", kNow, kNow + 1h);
  EXPECT_EQ(check_pair({ca.certificate, *make_key()}).error().cause, "the key does not belong to the certificate");
  EXPECT_EQ(inspect(ca.key).error().cause, "holds no PEM certificate");
  EXPECT_EQ(inspect(ca.certificate + ca.certificate.substr(0, 200)).error().cause, "holds a damaged certificate");
  EXPECT_TRUE(normalize_key("").failed_with(Code::InvalidKey));
}

TEST(Digest, MatchesPublishedVectors) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hmac_sha256("Jefe", "what do ya want for nothing?"),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

}  // namespace
}  // namespace quorate::pki
