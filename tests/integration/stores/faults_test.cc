#include <gmock/gmock.h>

#include <set>

#include "backup/stores/bucket.h"
#include "backup/stores/crypto.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "relay.h"
#include "servers.h"
#include "support/mailbox.h"

namespace quorate::stores::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr size_t kFirstPart = part_size(0);

Fault answer(int status, std::string body = "") {
  return {.answer = net::Response{.status = status, .body = std::move(body)}};
}

Relay::Rule always(Fault fault) {
  return [same = std::move(fault)](const net::Request&) { return same; };
}

// Spoils the first attempt at each call.
Relay::Rule once_each(Fault fault) {
  return [same = std::move(fault), tried = std::set<std::string>()](const net::Request& request) mutable {
    const bool is_first =
        tried.insert(request.method + request.target + header(request.headers, "content-range")).second;
    return is_first ? same : Fault();
  };
}

// A store behind a relay, and the same store without it.
class Relayed {
 protected:
  explicit Relayed(const std::string& name) : target(target_named(name)) {}

  const Target& target;
  const std::string url = target.fresh_url();
  Relay relay;
  const Settings settings = with(with(target.settings, relay.settings()), {{"maxAttempts", "3"}});
  const std::shared_ptr<Store> store = must_open(url, settings);
  const std::shared_ptr<Store> direct = must_open(url, target.settings);
};

class Faults : public testing::TestWithParam<std::string>, protected Relayed {
 protected:
  Faults() : Relayed(GetParam()) {}
};

TEST_P(Faults, ASmallObjectTakesOneRequest) {
  ASSERT_EQ(listing(*store), "");
  relay.follow({});
  EXPECT_EQ(outcome(put(*store, "a", noise(kFirstPart))), "ok");
  EXPECT_EQ(relay.seen().size(), 1U);
}

TEST_P(Faults, EveryCallOutlastsAServerErrorOrALostAnswer) {
  const std::string bytes = noise(kFirstPart + 300'000);
  for (const Fault& fault : {answer(503), Fault{.loses_answer = true}}) {
    relay.follow(once_each(fault));
    EXPECT_EQ(outcome(put(*store, "large", bytes)), "ok");
    EXPECT_EQ(listing(*store), format("large:{}", bytes.size()));
    EXPECT_TRUE(holds(*store, "large", bytes));
    EXPECT_EQ(outcome(store->remove("large")), "ok");
    EXPECT_EQ(listing(*direct), "");
  }
}

TEST_P(Faults, AStoreThatKeepsFailingIsGivenUp) {
  ASSERT_EQ(listing(*store), "");
  relay.follow(always(answer(429)));
  EXPECT_THAT(listing(*store), AllOf(StartsWith("StoreUnreachable list " + url), HasSubstr("answered 429")));
  EXPECT_EQ(relay.seen().size(), 3U);
  relay.follow(once_each(answer(499)));
  EXPECT_EQ(outcome(put(*store, "a", "x")), "ok");
  relay.follow(always(answer(507)));
  EXPECT_THAT(outcome(put(*store, "a", "x")), StartsWith("StoreFull"));
  EXPECT_EQ(relay.seen().size(), 1U);
}

TEST_P(Faults, AStoreThatAsksForAPauseGetsIt) {
  ASSERT_EQ(listing(*store), "");
  Fault throttled = answer(429);
  throttled.answer->headers = {{"retry-after", "1"}};
  relay.follow(once_each(throttled));
  const auto began = net::Clock::now();
  EXPECT_EQ(listing(*store), "");
  EXPECT_GE(net::Clock::now() - began, 1s);
}

TEST_P(Faults, AWebPageIsNotAnEmptyListing) {
  ASSERT_EQ(listing(*store), "");
  relay.follow(always(answer(200, "<html><body>Please log in</body></html>")));
  EXPECT_THAT(listing(*store), StartsWith("StoreError"));
}

TEST_P(Faults, ADownloadGoesOnAfterMoreResetsThanItHasAttempts) {
  const std::string bytes = noise(kFirstPart + 300'000);
  ASSERT_EQ(outcome(put(*store, "large", bytes)), "ok");
  relay.follow(always({.reset_after = 2'500'000}));
  EXPECT_TRUE(holds(*store, "large", bytes));
  EXPECT_GT(relay.seen().size(), 3U);
}

TEST_P(Faults, ADownloadThatCannotGoOnFailsRatherThanEnds) {
  ASSERT_EQ(outcome(put(*store, "a", noise(1000))), "ok");
  relay.follow(always({.reset_after = 0}));
  EXPECT_THAT(outcome(get(*store, "a")), StartsWith("StoreUnreachable read "));
}

TEST_P(Faults, ADownloadNeverMixesTwoVersions) {
  ASSERT_EQ(outcome(put(*store, "a", noise(100'000))), "ok");
  relay.follow(once_each({.reset_after = 1000}));
  const auto source = *store->open("a");
  relay.follow({});
  ASSERT_EQ(outcome(put(*direct, "a", noise(100'000, 2))), "ok");
  EXPECT_THAT(outcome(drain(*source)), AllOf(StartsWith("StoreError"), HasSubstr("replaced")));
}

TEST_P(Faults, AnUploadThatLostAPartCanNeverBeFinished) {
  const auto sink = *store->create("large");
  ASSERT_EQ(outcome(sink->write(noise(kFirstPart + 1))), "ok");
  relay.follow(always({.answer = net::Response(), .loses_answer = true}));
  EXPECT_THAT(outcome(sink->write(noise(kFirstPart))), StartsWith("StoreUnreachable write "));
  relay.follow({});
  EXPECT_THAT(outcome(sink->finish()), StartsWith("StoreUnreachable"));
  EXPECT_EQ(listing(*direct), "");
  EXPECT_EQ(outcome(put(*direct, "large", noise(kFirstPart + 1, 2))), "ok");
  EXPECT_TRUE(holds(*direct, "large", noise(kFirstPart + 1, 2)));
}

TEST_P(Faults, ADeadStoreIsUnreachable) {
  const DeadPort dead;
  const auto cut_off = must_open(url, with(target.settings, {{"endpoint", dead.url()}, {"maxAttempts", "2"}}));
  EXPECT_THAT(listing(*cut_off), AllOf(StartsWith("StoreUnreachable"), HasSubstr("Connection refused")));
  EXPECT_THAT(outcome(cut_off->open("a")), StartsWith("StoreUnreachable"));
  EXPECT_THAT(outcome(cut_off->remove("a")), StartsWith("StoreUnreachable"));
  EXPECT_THAT(outcome(put(*cut_off, "a", "x")), StartsWith("StoreUnreachable"));
}

TEST_P(Faults, AStopEndsACallThatHangs) {
  quorate::test::Mailbox entered;
  relay.follow([&](const net::Request&) {
    entered.post("hanging");
    return Fault{.hangs = true};
  });
  const std::jthread caller([&](const std::stop_token& stop) {
    EXPECT_THAT(listing(*must_open(url, settings, stop)), StartsWith("Cancelled"));
  });
  EXPECT_EQ(entered.next(), "hanging");
}

TEST_P(Faults, WrongCredentialsAreRefusedAndNotQuoted) {
  const auto wrong = must_open(url, with(target.settings, target.wrong_secret));
  const auto refused = AllOf(StartsWith("StoreRefused"), Not(HasSubstr("wrong-secret")),
                             Not(HasSubstr(target.wrong_secret.begin()->second)));
  EXPECT_THAT(listing(*wrong), refused);
  EXPECT_THAT(outcome(wrong->open("a")), refused);
  EXPECT_THAT(outcome(wrong->remove("a")), refused);
  EXPECT_THAT(outcome(put(*wrong, "a", "x")), refused);
}

TEST_P(Faults, LineEndsAndAByteOrderMarkInTheSecretAreIgnored) {
  Settings untidy = target.settings;
  for (auto& [name, value] : untidy) value = "\xEF\xBB\xBF" + value + "\r\n";
  EXPECT_EQ(outcome(put(*must_open(url, untidy), "a", "x")), "ok");
}

TEST_P(Faults, NoBucketIsMadeByWritingToIt) {
  const auto missing = must_open(target.root + "absent", target.settings);
  EXPECT_THAT(outcome(put(*missing, "a", "x")), StartsWith("StoreMissing"));
}

INSTANTIATE_TEST_SUITE_P(Stores, Faults, testing::Values("Minio", "Azurite", "Swift", "GcsMock"),
                         [](const auto& each) { return each.param; });

// Buckets that lock an object's name, and not one version of it.
class Locks : public testing::TestWithParam<std::string>, protected Relayed {
 protected:
  Locks() : Relayed(GetParam()) {}

  static Fault refusal() {
    if (GetParam() == "Azurite") return answer(409, "<Error><Code>BlobImmutableDueToPolicy</Code></Error>");
    if (GetParam() == "Minio") return answer(409, "<Error><Code>FileImmutable</Code></Error>");  // as Alibaba's does
    return answer(403, R"({"error":{"message":"retained","errors":[{"reason":"retentionPolicyNotMet"}]}})");
  }
};

TEST_P(Locks, AWriteWhoseAnswerWasLostIsNotBarredByItself) {
  ASSERT_EQ(listing(*store), "");
  relay.follow([is_first = true](const net::Request& request) mutable {
    if (request.method == "GET") return Fault();
    return std::exchange(is_first, false) ? Fault{.loses_answer = true} : refusal();
  });
  EXPECT_EQ(outcome(put(*store, "a", noise(100'000))), "ok");
  for (const std::string& other : {noise(100'000, 2), noise(99'999), noise(100'001)}) {
    EXPECT_THAT(outcome(put(*store, "a", other)), StartsWith("StoreError"));
  }
  EXPECT_THAT(outcome(store->remove("a")), StartsWith("StoreError"));
}

INSTANTIATE_TEST_SUITE_P(Stores, Locks, testing::Values("Minio", "Azurite", "GcsMock"),
                         [](const auto& each) { return each.param; });

// Azure and GCS clear up after a killed upload by themselves.
class Leftovers : public testing::TestWithParam<std::string> {};

TEST_P(Leftovers, ASweepTakesThePartsOfAnUploadThatWentSilent) {
  const Target& target = target_named(GetParam());
  const auto store = must_open(target.fresh_url(), target.settings);
  const auto sink = *store->create("epoch/large");
  ASSERT_EQ(outcome(sink->write(noise(kFirstPart + 1))), "ok");
  EXPECT_EQ(outcome(store->sweep("epoch/", wall_clock() + 1h)), "ok");
  EXPECT_THAT(outcome(sink->finish()), StartsWith("StoreError"));
  EXPECT_EQ(listing(*store), "");
}

INSTANTIATE_TEST_SUITE_P(Stores, Leftovers, testing::Values("Directory", "Minio", "Swift"),
                         [](const auto& each) { return each.param; });

class S3 : public testing::Test, protected Relayed {
 protected:
  S3() : Relayed("Minio") {}
};

TEST_F(S3, ASuccessThatHoldsAnErrorOrBreaksOffIsTriedAgain) {
  for (const char* body : {" \n<Error><Code>InternalError</Code></Error>", "<?xml version=\"1.0\"?>\n  "}) {
    for (const size_t size : {size_t{10}, kFirstPart + 1}) {
      relay.follow(once_each(answer(200, body)));
      EXPECT_EQ(outcome(put(*store, "a", noise(size))), "ok");
      EXPECT_EQ(listing(*store), format("a:{}", size));
      EXPECT_TRUE(holds(*direct, "a", noise(size)));
    }
  }
}

TEST_F(S3, AnObjectMayLookLikeAnError) {
  const std::string bytes = "<Error><Code>InternalError</Code></Error>";
  ASSERT_EQ(outcome(put(*store, "a", bytes)), "ok");
  EXPECT_TRUE(holds(*store, "a", bytes));
}

TEST_F(S3, ThrottlingIsKnownByItsName) {
  relay.follow(once_each(answer(400, "<Error><Code>ThrottlingException</Code></Error>")));
  EXPECT_EQ(outcome(put(*store, "a", "x")), "ok");
  relay.follow(once_each(answer(400, "<Error><Code>InvalidArgument</Code></Error>")));
  EXPECT_THAT(outcome(put(*store, "a", "x")), StartsWith("StoreError"));
}

TEST_F(S3, AnUploadIsAbortedEvenAfterAStop) {
  const std::stop_source stopping;
  auto sink = *must_open(url, settings, stopping.get_token())->create("large");
  ASSERT_EQ(outcome(sink->write(noise(kFirstPart + 1))), "ok");
  stopping.request_stop();
  sink.reset();
  EXPECT_THAT(relay.seen().back(), AllOf(StartsWith("DELETE"), HasSubstr("uploadId=")));
}

TEST_F(S3, ARedirectToAnotherRegionIsFollowedOnceForAll) {
  const std::vector<net::Response> redirects{
      {301, {{"x-amz-bucket-region", "eu-west-3"}}},
      {400, {}, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-3</Region></Error>"}};
  for (const net::Response& redirect : redirects) {
    relay.follow([&](const net::Request& request) {
      const bool is_for_it = header(request.headers, "authorization").find("/eu-west-3/") != std::string::npos;
      return is_for_it ? Fault() : Fault{.answer = redirect};
    });
    const auto moved = must_open(url, with(settings, {{"maxAttempts", "1"}}));
    EXPECT_EQ(outcome(put(*moved, "a", "bytes")), "ok");
    EXPECT_TRUE(holds(*moved, "a", "bytes"));
    EXPECT_EQ(relay.seen().size(), 3U);
  }
}

TEST_F(S3, ARegionThatWouldLeadToAnotherHostIsNotFollowed) {
  relay.follow(always({.answer = net::Response{301, {{"x-amz-bucket-region", "example.test/"}}}}));
  EXPECT_THAT(listing(*store), HasSubstr("answered 301"));
  EXPECT_EQ(relay.seen().size(), 1U);
}

TEST_F(S3, CredentialsMayBeOneJsonFile) {
  json::object fields = json::from_strings(target.settings);
  fields["s3ForcePathStyle"] = true;
  EXPECT_EQ(outcome(put(*must_open(url, {{"any.json", "\xEF\xBB\xBF" + json::dump(fields) + "\r\n"}}), "a", "1")),
            "ok");
  EXPECT_THAT(outcome(open_store(url, {{"any.json", "{"}})), HasSubstr("any.json is not a JSON object"));
}

TEST_F(S3, AServerThatIgnoresARangeIsNotBelieved) {
  relay.follow(once_each({.answer = net::Response{200, {{"etag", "1"}}, "whole"}, .reset_after = 2}));
  const auto source = *store->open("a");
  relay.follow(always({.answer = net::Response{200, {{"etag", "1"}}, "whole"}}));
  EXPECT_THAT(outcome(drain(*source)), HasSubstr("would not go on"));
}

class Azure : public testing::Test, protected Relayed {
 protected:
  Azure() : Relayed("Azurite") {}
};

TEST_F(Azure, AWrongClockIsToldFromAWrongKey) {
  relay.follow(always(answer(403,
                             "<Error><Code>AuthenticationFailed</Code><Message>Check the signature.\nId:1</Message>"
                             "<AuthenticationErrorDetail>date too old</AuthenticationErrorDetail></Error>")));
  EXPECT_THAT(listing(*store), AllOf(StartsWith("StoreRefused"), HasSubstr("date too old")));
}

TEST(Tls, OnlyTheStoresOwnCaIsTrusted) {
  const Target& target = minio_with_tls();
  const std::string url = target.fresh_url();
  const auto through = [&](const Settings& changes) {
    return listing(*must_open(url, with(target.settings, changes)));
  };
  const auto untrusted = AllOf(StartsWith("StoreUnreachable"), HasSubstr("certificate verify failed"));
  EXPECT_EQ(through({}), "");
  EXPECT_THAT(through({{"trustedCaCert", make_ca().certificate}}), untrusted);
  EXPECT_THAT(through({{"trustedCaCert", ""}}), untrusted);
  EXPECT_EQ(through({{"trustedCaCert", ""}, {"insecureSkipVerify", "true"}}), "");

  const Scratch folder;
  const Variable bundle("AWS_CA_BUNDLE", folder.write("ca.pem", target.settings.at("trustedCaCert")));
  EXPECT_EQ(through({{"trustedCaCert", ""}}), "");
}

TEST(Tls, ACustomersKeyIsNeededToReadWhatItEncrypted) {
  const Target& target = minio_with_tls();
  const std::string url = target.fresh_url();
  const auto keyed = [&](const std::string& key) {
    return must_open(url, with(target.settings, {{"sseCustomerKey", key}}));
  };
  const std::string key = noise(31) + "\n";
  for (const size_t size : {size_t{10}, kFirstPart + 1}) {
    ASSERT_EQ(outcome(put(*keyed(key), "a", noise(size))), "ok");
    EXPECT_TRUE(holds(*keyed(base64_encode(key) + "\n"), "a", noise(size)));
    EXPECT_FALSE(get(*keyed(noise(32, 2)), "a"));
  }
}

TEST(Proxy, TlsIsTunnelledToTheBucketsOwnHostWithTheProxysPassword) {
  const Target& target = minio_with_tls();
  const std::string port = target.settings.at("endpoint").substr(target.settings.at("endpoint").rfind(':'));
  const Settings settings = with(target.settings, {{"endpoint", "localhost" + port}, {"s3ForcePathStyle", "false"}});
  Relay relay;
  relay.follow([](const net::Request& request) {
    return header(request.headers, "proxy-authorization") == "Basic " + base64_encode("me:p@ss") ? Fault()
                                                                                                 : answer(407);
  });

  const auto store = must_open(target.fresh_url(), with(settings, relay.settings("me:p%40ss@")));
  EXPECT_EQ(outcome(put(*store, "a", noise(kFirstPart + 1))), "ok");
  EXPECT_TRUE(holds(*store, "a", noise(kFirstPart + 1)));
  EXPECT_EQ(listing(*store), format("a:{}", kFirstPart + 1));
  EXPECT_THAT(relay.seen(), testing::Each("CONNECT backups.localhost" + port));

  EXPECT_THAT(listing(*must_open(target.fresh_url(), with(settings, relay.settings("me:guess@")))),
              AllOf(StartsWith("StoreUnreachable"), HasSubstr("the proxy answered 407"), Not(HasSubstr("guess"))));
}

TEST(Proxy, TheEnvironmentsIsUsedForAllButExemptHosts) {
  const Target& target = target_named("Minio");
  Relay relay;
  const Variable proxy("http_proxy", relay.settings().at("HTTP_PROXY"));
  EXPECT_EQ(listing(*must_open(target.fresh_url(), target.settings)), "");
  EXPECT_THAT(relay.seen(), testing::IsEmpty());
  const Variable exempt("NO_PROXY", "10.0.0.0/8");
  EXPECT_EQ(listing(*must_open(target.fresh_url(), target.settings)), "");
  EXPECT_THAT(relay.seen(), Contains(StartsWith("GET http://127.0.0.1:")));
}

class Swift : public testing::Test, protected Relayed {
 protected:
  Swift() : Relayed("Swift") {}

  [[nodiscard]] std::string all_names() const {
    return call_swift("GET", format("/{}?prefix={}", kBucket, url.substr(url.rfind('/') + 1))).body;
  }
};

TEST_F(Swift, SegmentsGoWithTheirObjectOrWithTheNextSweep) {
  ASSERT_EQ(outcome(put(*direct, "large", noise(2 * kFirstPart + 1))), "ok");
  EXPECT_EQ(outcome(direct->remove("large")), "ok");
  EXPECT_EQ(outcome((*direct->create("abandoned"))->write(noise(kFirstPart + 1))), "ok");
  EXPECT_EQ(all_names(), "");

  ASSERT_EQ(outcome(put(*direct, "replaced", noise(kFirstPart + 1))), "ok");
  ASSERT_EQ(outcome(put(*direct, "replaced", "small")), "ok");
  EXPECT_THAT(all_names(), HasSubstr("segments"));
  EXPECT_EQ(outcome(direct->sweep("", wall_clock() + 1h)), "ok");
  EXPECT_THAT(all_names(), AllOf(HasSubstr("replaced"), Not(HasSubstr("segments"))));
}

TEST_F(Swift, TheOutcomeOfAManifestIsReadFromAfterItsHeartbeats) {
  for (const char* body : {" ", R"( {"Response Status":"503 Service Unavailable","Errors":[]})",
                           R"( {"Response Status":"400 Bad Request","Errors":[["s","503 Service Unavailable"]]})"}) {
    relay.follow([spoil = once_each(answer(202, body))](const net::Request& request) {
      return request.target.find("heartbeat=on") != std::string::npos ? spoil(request) : Fault();
    });
    EXPECT_EQ(outcome(put(*store, "large", noise(kFirstPart + 1))), "ok");
    EXPECT_THAT(relay.seen(), Contains(HasSubstr("heartbeat=on")).Times(2));
  }
  EXPECT_TRUE(holds(*direct, "large", noise(kFirstPart + 1)));

  const auto sink = *direct->create("swept");
  ASSERT_EQ(outcome(sink->write(noise(kFirstPart + 1))), "ok");
  ASSERT_EQ(outcome(direct->sweep("swept", wall_clock() + 1h)), "ok");
  EXPECT_THAT(outcome(sink->finish()), HasSubstr("answered 400: a segment: 404"));
}

TEST_F(Swift, AManifestThatWasStoredAsContentIsNoObject) {
  ASSERT_EQ(outcome(put(*direct, "large", "stands for the manifest")), "ok");
  relay.follow([](const net::Request& request) {
    if (request.target.find("multipart-manifest") == std::string::npos) return Fault();
    return Fault{.answer = net::Response{201, {{"etag", format(R"("{}")", hex(md5(request.body)))}}}};
  });
  EXPECT_THAT(outcome(put(*store, "large", noise(kFirstPart + 1))), HasSubstr("does not take static large objects"));
  EXPECT_EQ(listing(*direct), "");
}

TEST_F(Swift, ADynamicLargeObjectOfEtcdDruidIsOneObject) {
  const std::string name = url.substr(target.root.size()) + "/v2/Full-1";
  ASSERT_TRUE(call_swift("PUT", "/" + name + "/0000000001", {}, "first ").ok());
  ASSERT_TRUE(call_swift("PUT", "/" + name + "/0000000002", {}, "second").ok());
  ASSERT_TRUE(call_swift("PUT", "/" + name, {{"x-object-manifest", name}}).ok());
  EXPECT_EQ(listing(*direct), "v2/Full-1:12");
  EXPECT_TRUE(holds(*direct, "v2/Full-1", "first second"));
}

TEST_F(Swift, AContainerOverItsQuotaIsFull) {
  ASSERT_TRUE(call_swift("PUT", "/small", {{"x-container-meta-quota-bytes", "10"}}).ok());
  EXPECT_THAT(outcome(put(*must_open("swift://small", target.settings), "a", noise(11))), StartsWith("StoreFull"));
}

}  // namespace
}  // namespace quorate::stores::test
