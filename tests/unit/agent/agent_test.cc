#include <gtest/gtest.h>

#include <algorithm>

#include "agent/admission.h"
#include "agent/health.h"
#include "agent/launch.h"
#include "lib/etcd/last_error.h"
#include "lib/pki/pki.h"

namespace quorate::agent {
namespace {

using api::DataState;

const api::StartAuthorization kAuthorization{api::StartAuthorization::Kind::Found, "volume", "a=http://host:2380",
                                             "token"};

Record assigned(DataState data) {
  return {.volume_id = "volume",
          .data = data,
          .assignment = api::Assignment{2, "a", "host", 2379, 2380, "data", {.client_plain = true}}};
}

bool passes(const Record& record, int minor, const std::string& argument) {
  return std::ranges::count(etcd_arguments(record, {"/volume", "", 2381, {3, minor}}), argument) == 1;
}

TEST(Admission, AFenceHoldsUntilItsOwnRequestLiftsItAndIsNeverSetAgainByALateCall) {
  const Record record = assigned(DataState::Present);
  EXPECT_EQ(obstacle_to_start(with_fence(record, {"old", 1})), "");
  const Record fenced = with_fence(record, {"request", 2});
  EXPECT_NE(obstacle_to_start(fenced), "");
  EXPECT_EQ(without_fence(fenced, "another").fence, "request");
  const Record lifted = without_fence(fenced, "request");
  EXPECT_EQ(obstacle_to_start(with_fence(lifted, {"request", 2})), "");
  EXPECT_EQ(with_fence(lifted, {"next", 2}).fence, "next");
}

TEST(Admission, AnJobNeverWritesOverDataNorReadsDataThatMoves) {
  Record record = assigned(DataState::Present);
  record.assignment->data_directory = "data-live";
  record.set_aside_directory = "data-old";
  EXPECT_TRUE(check_job(record, {.data_directory = "data-new"}));
  for (const char* directory : {"data-live", "data-old", "data-new/../data-live", "member", ""}) {
    EXPECT_FALSE(check_job(record, {.data_directory = directory})) << directory;
  }
  const api::Job salvage{.salvages = true, .data_directory = "data-new"};
  EXPECT_FALSE(check_job(record, salvage));
  EXPECT_TRUE(check_job(with_fence(record, {"request", 2}), salvage));
}

TEST(Admission, AFlawedOrOutdatedAssignmentIsRefused) {
  const Record record = assigned(DataState::Present);
  const auto objection = [&](void (*spoil)(api::Assignment&)) {
    api::Assignment assignment = *record.assignment;
    spoil(assignment);
    const auto outcome = with_assignment(record, assignment);
    return outcome ? "" : outcome.error().cause;
  };
  EXPECT_EQ(objection([](auto& a) { a.epoch = 3; }), "");
  EXPECT_EQ(objection([](auto& a) { a.epoch = 1; }), "epoch 1 is older than epoch 2");
  EXPECT_EQ(objection([](auto& a) { a.peer_port = 0; }), "a port is out of range");
  EXPECT_EQ(objection([](auto& a) { a.data_directory = "../a"; }), "the data directory must lie inside the volume");
  EXPECT_EQ(objection([](auto& a) { a.data_directory = "other"; }), "the member's data is in data");
  EXPECT_EQ(objection([](auto& a) { a.config.client_plain = false; }), "it serves clients under no scheme");
  EXPECT_EQ(objection([](auto& a) { a.jwt_key_pem = "text"; }), "the JWT key is unreadable");
  for (const char* name : {"force-new-cluster", "data-dir=/a", ""}) {
    api::Assignment assignment = *record.assignment;
    assignment.config.flags[name] = "true";
    EXPECT_FALSE(with_assignment(record, assignment)) << name;
  }
}

TEST(Admission, OnlyABlankVolumeHoldsAnAuthorization) {
  const api::Assignment bare = *assigned(DataState::Blank).assignment;
  api::Assignment authorized = bare;
  authorized.authorization = kAuthorization;
  const Record holder = *with_assignment(assigned(DataState::Blank), authorized);
  EXPECT_EQ(obstacle_to_start(holder), "");
  EXPECT_EQ(with_assignment(holder, bare)->assignment->authorization, kAuthorization);
  EXPECT_FALSE(with_assignment(assigned(DataState::Present), authorized)->assignment->authorization);
  EXPECT_EQ(obstacle_to_start(*with_assignment(assigned(DataState::Lost), authorized)), "the member's log is gone");
}

TEST(Admission, CertificatesMustFitTheRequestedKeyOrTheOneInUse) {
  const pki::KeyPair pair = *pki::make_self_signed({.common_name = "a", .not_before = Time(1h), .not_after = Time(2h)});
  const api::Certificates certificates{.side = api::Side::Peer, .serving_pem = pair.certificate};
  EXPECT_FALSE(with_certificates({}, certificates, *pki::make_key()));
  const Record record = *with_certificates({}, certificates, pair.key);
  EXPECT_EQ(record.peer.value().leaf.not_after, Time(2h));
  EXPECT_TRUE(with_certificates(record, certificates, ""));
}

TEST(Launch, OnlyAnAuthorizationToFoundBeginsACluster) {
  Record record = assigned(DataState::Blank);
  EXPECT_TRUE(passes(record, 5, "--initial-cluster-state=existing"));
  record.assignment->authorization = kAuthorization;
  EXPECT_TRUE(passes(record, 5, "--initial-cluster-state=new"));
  record.assignment->authorization->kind = api::StartAuthorization::Kind::Join;
  EXPECT_TRUE(passes(record, 5, "--initial-cluster-state=existing"));
}

TEST(Launch, OnlyAFounderWhosePeerUrlIsNotTheFirstStartsLater) {
  api::Assignment assignment = *assigned(DataState::Blank).assignment;
  EXPECT_FALSE(founds_after_another(assignment));
  assignment.authorization = kAuthorization;
  assignment.authorization->initial_cluster = "0=http://later:2380,a=http://host:2380";
  EXPECT_FALSE(founds_after_another(assignment));
  assignment.authorization->initial_cluster += ",z=http://earlier:2380";
  EXPECT_TRUE(founds_after_another(assignment));
  assignment.authorization->kind = api::StartAuthorization::Kind::Join;
  EXPECT_FALSE(founds_after_another(assignment));
}

TEST(Launch, EachSeriesAvoidsThePeerAddressCheckInItsOwnWay) {
  Record record = assigned(DataState::Present);
  record.assignment->config.peer_tls = true;
  EXPECT_TRUE(passes(record, 4, "--experimental-peer-skip-client-san-verification=true"));
  EXPECT_FALSE(passes(record, 4, "--peer-client-cert-file=peer-calling.pem"));
  EXPECT_TRUE(passes(record, 5, "--peer-client-cert-file=peer-calling.pem"));
  EXPECT_FALSE(passes(record, 5, "--experimental-peer-skip-client-san-verification=true"));
  record.assignment->config.peer_skips_san_check = true;
  EXPECT_TRUE(passes(record, 7, "--peer-skip-client-san-verification=true"));
}

TEST(Launch, AUsersFlagOverridesADefault) {
  Record record = assigned(DataState::Present);
  EXPECT_TRUE(passes(record, 4, "--pre-vote=true"));
  record.assignment->config.flags["pre-vote"] = "false";
  EXPECT_TRUE(passes(record, 4, "--pre-vote=false"));
}

// Volumes in this format exist, so this text must never change.
TEST(Record, FormatOneIsReadAndWrittenAlike) {
  const std::string text =
      R"({"format":1,"cluster":"ns/demo","member":"demo-0","volumeID":"v","memberID":"ffffffffffffffff",)"
      R"("clusterID":"c","compactedRevision":7,"data":"blank","assignment":{"epoch":2,"etcdName":"a",)"
      R"("address":"host","clientPort":1,"peerPort":2,"dataDirectory":"data","config":{"flags":{"f":"1"},)"
      R"("restartRequest":"r","peerTLS":true,"peerTrust":["p"],"peerSkipsSANCheck":true,"clientPlain":true,)"
      R"("clientTLS":true,"advertisesClientTLS":true,"requiresClientCertificate":true,"clientTrust":["c"]},)"
      R"("clientTrustPEM":"c","peerTrustPEM":"p","jwtKeyPEM":"j","permit":{"founds":true,"volumeID":"v",)"
      R"("initialCluster":"i","clusterToken":"t"}},"peer":{"authority":"a","profile":"p","notBefore":1,)"
      R"("notAfter":2,"servingPEM":"s","callingPEM":"c","keyPEM":"k"},)"
      R"("lastDefragmentation":{"finished":3,"revision":4,"request":"r"}})"
      "\n";
  EXPECT_EQ(encode_record(*decode_record(text)), text);
}

TEST(Record, WhatIsDamagedOrNewerIsForeign) {
  for (const char* text :
       {"", "[]", R"({"format":1,"volumeID":"v","data":"present"})", R"({"format":1,"volumeID":"v","data":"novel"})",
        R"({"format":2,"volumeID":"v","data":"blank"})"}) {
    EXPECT_TRUE(decode_record(text).failed_with(Code::ForeignVolume)) << text;
  }
}

TEST(Error, IsOnlyWhatEndsEtcd) {
  EXPECT_EQ(etcd::last_error_in(R"({"level":"fatal","msg":"failed to open WAL","error":"crc"})"),
            "failed to open WAL: crc");
  EXPECT_EQ(etcd::last_error_in(R"({"level":"warn","msg":"failed to start etcd","error":"in use"})"), "in use");
  EXPECT_EQ(etcd::last_error_in("2024-01-01 00:00:00 C | etcdmain: no"), "etcdmain: no");
  EXPECT_EQ(etcd::last_error_in(R"({"level":"error","msg":"slow","error":"disk"})"), "");
  EXPECT_EQ(etcd::last_error_in("{ broken"), "");
  EXPECT_LE(etcd::last_error_in("panic: " + std::string(1000, 'x')).size(), 300);
}

TEST(Health, ReadinessNeedsARecentReportAndLivenessNothing) {
  const protocol::ReportPublisher::Instant now(1h);
  protocol::ReportPublisher publisher;
  publisher.post({.state = api::EtcdState::Serving}, now);
  EXPECT_EQ(answer_probe({.target = "/readyz"}, publisher, now + 1s).status, 200);
  EXPECT_EQ(answer_probe({.target = "/readyz"}, publisher, now + 1min).status, 503);
  EXPECT_EQ(answer_probe({.target = "/livez"}, publisher, now + 1min).status, 200);
  EXPECT_EQ(answer_probe({.target = "/"}, publisher, now).status, 404);
}

}  // namespace
}  // namespace quorate::agent
