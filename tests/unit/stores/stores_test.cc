#include "support/stores.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "backup/stores/aws.h"
#include "backup/stores/aws_signature.h"
#include "backup/stores/bucket.h"

namespace quorate::stores::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(OpenStore, AnUnusableUrlIsNamedButNotQuoted) {
  const std::map<std::string, std::string> causes{{"/backups", "must start with s3://"},
                                                  {"https://hunter2", "must start with s3://"},
                                                  {"file://backups", "absolute path"},
                                                  {"s3://", "names no bucket"},
                                                  {"gs:///prefix", "names no bucket"},
                                                  {"s3://me:hunter2@bucket", "credentials go in the Secret"},
                                                  {"azblob://c/p?sig=hunter2", "credentials go in the Secret"},
                                                  {"swift://c/a/../b", "'..'"}};
  for (const auto& [url, cause] : causes) {
    EXPECT_THAT(outcome(open_store(url, {})),
                AllOf(StartsWith("InvalidStore"), HasSubstr(cause), Not(HasSubstr("hunter2"))));
  }
}

TEST(OpenStore, AnUnusableSecretIsNamedButNotQuoted) {
  struct Case {
    const char* url;
    Settings settings;
    const char* cause;
  };
  const std::string keystone = "https://127.0.0.1/v3";
  const std::vector<Case> cases{
      {"s3://b", {{"secretAccessKey", "hunter2"}}, "accessKeyID and secretAccessKey go together"},
      {"s3://b", {{"roleARN", "r"}}, "roleARN needs a token"},
      {"s3://b", {{"AWS_EC2_METADATA_DISABLED", "true"}}, "no credentials"},
      {"s3://b", {{"s3ForcePathStyle", "hunter2"}}, "s3ForcePathStyle must be true or false"},
      {"s3://b", {{"maxAttempts", "0"}}, "maxAttempts must be a number from 1 to 100"},
      {"s3://b", {{"endpoint", "https://me:hunter2@host"}}, "endpoint"},
      {"s3://b", {{"trustedCaCert", "hunter2"}}, "trustedCaCert: the CA holds no PEM certificate"},
      {"s3://b", {{"HTTPS_PROXY", "socks5://me:hunter2@host"}}, "proxy's URL: it must start with http://"},
      {"s3://b", {{"sseCustomerKey", "hunter2"}}, "32 bytes"},
      {"s3://b", {{"sseCustomerKey", noise(32)}, {"disableSSL", "true"}}, "needs an https endpoint"},
      {"azblob://c", {}, "storageAccount"},
      {"azblob://c", {{"storageAccount", "a"}, {"storageKey", "hunter2!"}}, "not base64"},
      {"azblob://c", {{"storageAccount", "a"}, {"clientSecret", "hunter2"}}, "tenantID and clientID"},
      {"gs://b", {{"serviceaccount.json", "hunter2"}}, "not JSON"},
      {"gs://b", {{"serviceaccount.json", "{}"}}, "must have the type"},
      {"gs://b",
       {{"serviceaccount.json", R"({"type":"service_account","client_email":"e","private_key":"hunter2"})"}},
       "private_key"},
      {"gs://b", {{"credentialsConfig", R"({"type":"external_account"})"}}, "credential_source"},
      {"swift://c", {}, "authURL"},
      {"swift://c", {{"authURL", keystone}}, "password or applicationCredentialSecret"},
      {"swift://c", {{"authURL", keystone}, {"username", "u"}, {"password", "hunter2"}}, "tenantName"},
      {"swift://c", {{"authURL", "https://127.0.0.1/v2.0"}}, "version 3"}};
  for (const Case& each : cases) {
    EXPECT_THAT(outcome(open_store(each.url, each.settings)),
                AllOf(StartsWith("InvalidStore"), HasSubstr(each.cause), Not(HasSubstr("hunter2"))));
  }
}

TEST(Keys, NoneLeavesTheStoreOrPassesForAnUpload) {
  const Scratch folder;
  const auto store = must_open("file://" + folder.path() + "/root");
  for (const char* key :
       {"", "/a", "a/", "a//b", "../a", "a/./b", "a\nb", "a.unfinished-upload", "a.quorate-segments/b"}) {
    EXPECT_THAT(outcome(store->create(key)), AllOf(StartsWith("StoreError"), HasSubstr("the key"))) << key;
    EXPECT_THAT(outcome(store->open(key)), HasSubstr("the key")) << key;
    EXPECT_THAT(outcome(store->remove(key)), HasSubstr("the key")) << key;
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Directory, ItIsMadeByTheFirstWriteAndKeepsNoEmptyFolders) {
  const Scratch folder;
  const auto store = must_open("file://" + folder.path() + "/new/root");
  EXPECT_THAT(listing(*store), StartsWith("StoreMissing"));
  EXPECT_EQ(outcome(put(*store, "a/b/c", "x")), "ok");
  EXPECT_EQ(outcome(store->remove("a/b/c")), "ok");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path() + "/new/root"));
}

TEST(Directory, AFullDiskIsNamedAndLeavesNothing) {
  const Scratch folder;
  const auto store = must_open("file://" + folder.path());
  auto sink = *store->create("a");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const Status written = sink->write(noise(200));
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(outcome(written), StartsWith("StoreFull"));
  EXPECT_THAT(outcome(sink->finish()), StartsWith("StoreFull"));
  sink.reset();
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Directory, WhatAKilledWriterLeavesIsHiddenAndThenSwept) {
  const Scratch folder;
  const auto store = must_open("file://" + folder.path());
  const pid_t child = fork();
  if (child == 0) {
    const auto sink = *store->create("a/b");
    static_cast<void>(sink->write("half"));
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() + "/a"));
  EXPECT_EQ(listing(*store), "");
  EXPECT_EQ(outcome(store->sweep("", wall_clock() + 1h)), "ok");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Parts, AHundredGibibytesFitInS3sLimit) {
  size_t total = 0;
  for (int index = 0; index < 10'000; ++index) total += part_size(index);
  EXPECT_GT(total, size_t{100} << 30);
}

TEST(Aws, EachPartitionHasItsDomain) {
  EXPECT_EQ(aws_domain("eu-west-1"), "amazonaws.com");
  EXPECT_EQ(aws_domain("us-gov-west-1"), "amazonaws.com");
  EXPECT_EQ(aws_domain("cn-north-1"), "amazonaws.com.cn");
  EXPECT_EQ(aws_domain("eusc-de-east-1"), "amazonaws.eu");
  EXPECT_EQ(aws_domain("us-iso-east-1"), "c2s.ic.gov");
  EXPECT_EQ(aws_domain("us-isob-east-1"), "sc2s.sgov.gov");
}

// The examples in Amazon's "Signature Calculations for the Authorization Header".
TEST(AwsSignature, ItMatchesAmazonsExamples) {
  const auto sign = [](const Call& call) {
    return sign_for_s3(call, "examplebucket.s3.amazonaws.com", "us-east-1",
                       {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"},
                       *parse_time("2013-05-24T00:00:00Z"))["authorization"];
  };
  EXPECT_THAT(sign({.path = "/test.txt", .headers = {{"range", "bytes=0-9"}}}),
              EndsWith("f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
  EXPECT_THAT(sign({.path = "/", .query = {{"prefix", "J"}, {"max-keys", "2"}}}),
              EndsWith("34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST(CredentialCache, ItRenewsEarlyAndKeepsTheOldWhileTheIssuerIsDown) {
  const Time start = wall_clock();
  Result<Credential> next = Credential{.token = "first", .expiry = start + 1h};
  CredentialCache cache([&](const std::stop_token&) { return next; });
  const auto token_after = [&](Duration elapsed) {
    const auto credential = cache.get(start + elapsed, {});
    return credential ? credential->token : name_of(credential.error().code);
  };
  EXPECT_EQ(token_after(0min), "first");
  next = Credential{.token = "second", .expiry = start + 2h};
  EXPECT_EQ(token_after(54min), "first");
  EXPECT_EQ(token_after(56min), "second");
  next = Error{Code::Unreachable};
  EXPECT_EQ(token_after(119min), "second");
  EXPECT_EQ(token_after(120min), "Unreachable");
}

}  // namespace
}  // namespace quorate::stores::test
