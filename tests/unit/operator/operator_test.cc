#include <gmock/gmock.h>

#include "lib/base/format.h"
#include "operator/control_ca.h"
#include "operator/keyring.h"
#include "operator/loop/action_backoff.h"
#include "operator/protection.h"
#include "operator/rollout_limiter.h"

namespace quorate::operate {
namespace {

using State = plan::Keyring::State;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Time kNow = *parse_time("2030-01-01T00:00:00Z");
const api::Metadata kCluster{.name = "demo", .namespace_name = "ns"};

pki::KeyPair new_ca() { return *pki::make_ca("test", kNow - 1h, kNow + 24h); }
json::value secret_of(const hosts::SecretData& data) { return hosts::render_secret({}, data); }

Result<Source> source_from(api::TlsMode mode, const hosts::SecretData& data) {
  const api::SideTls tls{mode, api::SecretRef{"mine"}, api::SecretRef{"mine"}};
  return read_source(kCluster, api::Side::Peer, tls, secret_of(data), kNow);
}

TEST(Keyring, ReadsBackWhatItStoresAndNoticesAnyAlteration) {
  Keyring keyring;
  keyring.add({plan::Origin::Own, new_ca(), ""});
  keyring.add({plan::Origin::Own, new_ca(), "task"});
  const plan::Keyring read = Keyring(secret_of(keyring.data()), std::nullopt).observe();
  ASSERT_EQ(read.state, State::Intact);
  ASSERT_EQ(read.authorities.size(), 2U);
  EXPECT_EQ(read.authorities.back().request, "task");
  EXPECT_TRUE(read.authorities.front().can_issue);

  for (const auto& [key, content] : keyring.data()) {
    hosts::SecretData altered = keyring.data();
    altered[key] = new_ca().certificate;
    EXPECT_EQ(Keyring(secret_of(altered), std::nullopt).observe().state, State::Altered) << key;
  }
}

TEST(Keyring, KeepsNoCopyOfTheUsersKey) {
  const pki::KeyPair ca = new_ca();
  const Source source = *source_from(api::TlsMode::Managed, {{"tls.crt", ca.certificate}, {"tls.key", ca.key}});
  Keyring keyring;
  keyring.add(source.authority);
  for (const auto& [key, content] : keyring.data()) EXPECT_THAT(content, Not(HasSubstr("PRIVATE KEY"))) << key;
  EXPECT_TRUE(Keyring(secret_of(keyring.data()), source).observe().authorities.back().can_issue);
  EXPECT_FALSE(Keyring(secret_of(keyring.data()), std::nullopt).observe().authorities.back().can_issue);
}

TEST(Keyring, RecoversALostCaUnderItsOldIdAsTheOldest) {
  const StoredAuthority lost{plan::Origin::Own, new_ca(), ""};
  const StoredAuthority made{plan::Origin::Own, new_ca(), ""};
  Keyring keyring;
  keyring.add(made);
  keyring.recover(lost.pair.certificate);
  keyring.recover(lost.pair.certificate);
  const plan::Keyring seen = keyring.observe();
  ASSERT_EQ(seen.authorities.size(), 2U);
  EXPECT_EQ(seen.authorities.front().id, lost.id());
  EXPECT_FALSE(seen.authorities.front().can_issue);
  keyring.drop_old();
  EXPECT_THAT(keyring.ids(), ElementsAre(made.id()));
}

TEST(Source, IsTheSameCaWhenSavedOnWindows) {
  const pki::KeyPair ca = new_ca();
  const auto on_windows = [](const std::string& pem) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char letter : pem) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
    return saved;
  };
  const auto source =
      source_from(api::TlsMode::Managed, {{"ca.crt", on_windows(ca.certificate)}, {"ca.key", on_windows(ca.key)}});
  ASSERT_TRUE(source) << source.error().message();
  EXPECT_EQ(source->authority.id(), (StoredAuthority{plan::Origin::User, ca, ""}.id()));
}

TEST(Source, AProvidedLeafMustCoverMembersThatDoNotExistYet) {
  const pki::KeyPair ca = new_ca();
  const auto provided_for = [&](const std::string& name) {
    const pki::KeyPair leaf = *pki::issue(ca, {"leaf", {name}, true, true, kNow - 1h, kNow + 1h});
    return source_from(api::TlsMode::Provided,
                       {{"ca.crt", ca.certificate}, {"tls.crt", leaf.certificate}, {"tls.key", leaf.key}});
  };
  EXPECT_TRUE(provided_for("*.demo-peer.ns.svc"));
  const auto narrow = provided_for("demo-0.demo-peer.ns.svc");
  ASSERT_FALSE(narrow);
  EXPECT_THAT(narrow.error().cause, HasSubstr("the Secret mine, which spec.tls.peer.secretRef names"));
  EXPECT_THAT(narrow.error().cause, HasSubstr("*.demo-peer.ns.svc"));
}

TEST(ControlCa, GivesEachMemberItsOwnTokenAndNoticesAnAlteration) {
  const ControlCa control = *ControlCa::make(kCluster, kNow);
  hosts::SecretData data = control.data();
  EXPECT_EQ(ControlCa::read(secret_of(data))->token_for("demo-0"), control.token_for("demo-0"));
  EXPECT_NE(control.token_for("demo-0"), control.token_for("demo-1"));
  data["seed"] = "";
  EXPECT_FALSE(ControlCa::read(secret_of(data)));
}

json::value cluster_with(const std::string& agent, const std::string& proven, const std::string& rejected = "") {
  return *json::parse(format(
      R"({{"status":{{"agentImage":"{}","lastKnownGood":{{"agentImage":"{}"}},"rejectedAgent":{{"change":"{}"}}}}}})",
      agent, proven, rejected));
}

TEST(RolloutLimiter, AdmitsTheNextClusterOnlyWhenOneHasFinished) {
  RolloutLimiter gate("new", 1);
  EXPECT_TRUE(gate.take("a", "new", kNow));
  EXPECT_FALSE(gate.take("b", "new", kNow));
  gate.note("a", cluster_with("new", "old"));
  EXPECT_FALSE(gate.take("b", "new", kNow + 1h));
  gate.note("a", cluster_with("new", "new"));
  EXPECT_TRUE(gate.take("b", "new", kNow + 1h));
}

TEST(RolloutLimiter, HaltsWhenTheAgentHasBrokenAnyCluster) {
  RolloutLimiter gate("new", 5);
  gate.note("a", cluster_with("old", "old", "new"));
  EXPECT_FALSE(gate.has_room("b", "new", kNow));
  gate.note("a", nullptr);
  EXPECT_TRUE(gate.has_room("b", "new", kNow));
}

TEST(RolloutLimiter, PatchesShareTheLimitAndHaltOnlyTheReleaseThatFailed) {
  RolloutLimiter gate("new", 1);
  EXPECT_TRUE(gate.take("a", "3.6.19", kNow));
  gate.note("a", cluster_with("new", "new"));
  EXPECT_FALSE(gate.has_room("b", "3.6.19", kNow));
  gate.note("a", *json::parse(R"({"status":{"patchTo":"3.6.19"}})"));
  EXPECT_FALSE(gate.has_room("b", "new", kNow + 1h));
  gate.note("a", *json::parse(R"({"status":{"rejectedPatch":{"change":"3.6.19"}}})"));
  EXPECT_FALSE(gate.has_room("b", "3.6.19", kNow + 1h));
  EXPECT_TRUE(gate.has_room("a", "3.6.19", kNow + 1h));
  EXPECT_TRUE(gate.has_room("b", "3.7.6", kNow + 1h));
}

TEST(ActionBackoff, PatienceIsToldOnlyWhenItLastsAndANewGenerationEndsAllWaiting) {
  ActionBackoff backoff;
  const Error patience{Code::EtcdNotReady, "promote", "behind"};
  EXPECT_FALSE(backoff.note("promote", patience, kNow));
  EXPECT_TRUE(backoff.note("provide", {Code::Forbidden, "create", "quota"}, kNow));
  EXPECT_THAT(backoff.backing_off(kNow), ElementsAre("provide"));
  EXPECT_EQ(backoff.errors().size(), 1U);
  EXPECT_TRUE(backoff.note("promote", patience, kNow + 1min));
  backoff.update(2, kNow + 1min);
  EXPECT_THAT(backoff.errors(), IsEmpty());
}

TEST(Protection, JudgesByTheOldLabelsAndTheClustersAnnotation) {
  const json::value admission = *json::parse(R"({"request":{"uid":"7","kind":{"kind":"Secret"},"object":{},"oldObject":
    {"metadata":{"name":"s","namespace":"ns","labels":
      {"app.kubernetes.io/managed-by":"quorate","app.kubernetes.io/instance":"demo"}}}}})");
  const auto allowed_with = [&](const Result<json::value>& cluster) {
    return json::flag(review(admission, [&](const kube::Ref&) { return cluster; }), "/response/allowed");
  };
  EXPECT_FALSE(allowed_with(json::parse("{}")));
  EXPECT_FALSE(allowed_with(Error{Code::ApiUnreachable, "", ""}));
  EXPECT_TRUE(allowed_with(Error{Code::NotFound, "", ""}));
  EXPECT_TRUE(allowed_with(json::parse(R"({"metadata":{"annotations":{"quorate.dev/unprotected":"true"}}})")));
}

}  // namespace
}  // namespace quorate::operate
