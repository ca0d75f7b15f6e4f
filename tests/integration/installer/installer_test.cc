#include "hosts/nodes/installer/installer.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "agent/health.h"
#include "agent/record.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/net/http_server.h"
#include "lib/pki/digest.h"
#include "lib/pki/pki.h"

// The installer on a real file system. A small server answers for the agent of whichever manifest is in place.
namespace quorate::installer {
namespace {

namespace fs = std::filesystem;
using Kind = api::NodeOrder::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr const char* kManifest = "/etc/kubernetes/manifests/quorate-demo.yaml";

class Node : public testing::Test {
 protected:
  void SetUp() override {
    auto server = net::HttpServer::start({.address = "127.0.0.1"}, [this](const net::Request& /*request*/) {
      const std::string running = read(kManifest);
      has_upgraded_ = has_upgraded_ || running == "upgraded";
      const net::Headers headers{{agent::kManifestHeader, running}};
      if (has_upgraded_ && running == "upgraded") return net::Response{has_gone_back_ ? 200 : 503, headers};
      if (has_upgraded_) {
        has_gone_back_ = true;
        return net::Response{500, headers, R"(version "3.7.0" is not supported)"};
      }
      const int status = running == "crashing" ? 500 : (running == "stuck" ? 503 : 200);
      return net::Response{status, headers, "its last words"};
    });
    ASSERT_TRUE(server);
    agent_ = *std::move(server);
    order_.client_port = agent_->port() - (api::kProbePort - api::kClientPort);
    order_.spec.node.emplace();
  }
  void TearDown() override { fs::remove_all(root_); }

  api::NodeReport run(Kind kind, const std::string& manifest = "") {
    order_.kind = kind;
    order_.manifest = order_.digest = manifest;
    return carry_out(*api::decode_order(api::encode_order(order_)), R"({"control/token":"secret"})", root_);
  }
  [[nodiscard]] std::string read(const std::string& path) const {
    const auto content = read_file(root_ + path);
    return content ? *content : "absent";
  }
  void write(const std::string& path, const std::string& content) const {
    fs::create_directories(fs::path(root_ + path).parent_path());
    ASSERT_TRUE(write_file_durably(root_ + path, content));
  }
  void hold_data(const std::string& cluster, const std::string& member) const {
    write("/var/lib/etcd/quorate.json", agent::encode_record({cluster, member, "volume"}));
    write("/var/lib/etcd/member/snap/db", "data");
  }
  [[nodiscard]] std::vector<std::string> entries(const std::string& folder) const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(root_ + folder)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
  }

  const std::string root_ = fs::temp_directory_path() / ("quorate-node-" + pki::random_hex(6));
  api::NodeOrder order_{.cluster = "demo",
                        .namespace_name = "ns",
                        .data_directory = "/var/lib/etcd",
                        .manifest_directory = "/etc/kubernetes/manifests",
                        .patience = 300ms,
                        .member = "demo-0"};
  std::atomic<bool> has_upgraded_ = false;
  std::atomic<bool> has_gone_back_ = false;
  std::unique_ptr<net::HttpServer> agent_;
};

TEST_F(Node, ProvidingMendsTheManifestAndNeverChangesIt) {
  EXPECT_EQ(run(Kind::Provide, "first").installed, "first");
  fs::remove(root_ + kManifest);
  EXPECT_EQ(run(Kind::Provide, "second").installed, "first");
  EXPECT_EQ(read(kManifest), "first");
  EXPECT_EQ(read("/var/lib/quorate/demo/control/token"), "secret");
  EXPECT_THAT(entries("/etc/kubernetes/manifests"), ElementsAre("quorate-demo.yaml"));
}

TEST_F(Node, ARevisionThatDoesNotComeUpIsPutBackAndPruningSparesTheGoodOne) {
  run(Kind::Provide, "first");
  EXPECT_EQ(run(Kind::Replace, "second").installed, "second");
  EXPECT_THAT(run(Kind::Replace, "stuck").refusal->last_error, HasSubstr("revision 2 was put back: after 300ms"));
  for (int attempt = 0; attempt < 6; ++attempt) {
    EXPECT_THAT(run(Kind::Replace, "crashing").refusal->last_error, HasSubstr("its last words"));
  }
  EXPECT_EQ(read(kManifest), "second");
  EXPECT_EQ(run(Kind::Provide, "second").refusal->digest, "crashing");
  EXPECT_THAT(entries("/var/lib/quorate/demo/revisions"), ElementsAre("2", "5", "6", "7", "8", "9"));
  EXPECT_FALSE(run(Kind::Replace, "third").refusal);
}

TEST_F(Node, ARevisionStaysAfterAllIfItHasMadeTheDataTooNewForTheGoodOne) {
  run(Kind::Provide, "first");
  const api::NodeReport report = run(Kind::Replace, "upgraded");
  EXPECT_TRUE(has_gone_back_);
  EXPECT_EQ(report.installed, "upgraded");
  EXPECT_FALSE(report.refusal);
  EXPECT_EQ(read(kManifest), "upgraded");
}

TEST_F(Node, ATrialThatWasCutOffIsFinishedByTheNextInstaller) {
  run(Kind::Provide, "first");
  const Disk disk(root_, order_);
  State state = *disk.load();
  state.current = {++state.last_number, "stuck"};
  state.was_ready = true;
  ASSERT_TRUE(disk.store_revision(state.current.number, {{disk.own_manifest(), "stuck"}}) && disk.save(state));
  EXPECT_EQ(run(Kind::Provide, "stuck").installed, "first");
  EXPECT_EQ(read(kManifest), "first");
}

TEST_F(Node, WhatIsAnothersIsNamedAndLeftAlone) {
  const auto expect_left_alone = [&](const std::string& last_error) {
    EXPECT_THAT(run(Kind::Provide, "first").problem, HasSubstr(last_error));
    run(Kind::Remove);
    EXPECT_EQ(read("/var/lib/etcd/member/snap/db"), "data");
    EXPECT_EQ(read(kManifest), "absent");
    EXPECT_EQ(read("/var/lib/quorate/demo/control/token"), "absent");
  };
  write("/var/lib/etcd/member/snap/db", "data");
  expect_left_alone("holds the data of another etcd");
  hold_data("ns/other", "other-1");
  expect_left_alone("belongs to other-1 of the cluster ns/other");
  hold_data("ns/demo", "demo-4");
  expect_left_alone("is another member's");
  EXPECT_EQ(run(Kind::Survey).resident->ordinal, 4);
  write("/var/lib/etcd/quorate.json", R"({"format":2})");
  expect_left_alone("is in format 2");
  write("/var/lib/quorate/demo/state.json", R"({"format":2})");
  expect_left_alone("from a later release");
}

TEST_F(Node, RemovingDeletesOrSetsAsideOnlyTheMembersData) {
  for (const bool set_aside : {false, true}) {
    run(Kind::Provide, "first");
    hold_data("ns/demo", "demo-0");
    write("/var/lib/etcd/lost+found/file", "");
    order_.set_aside = set_aside;
    EXPECT_EQ(run(Kind::Remove).problem, "");
    EXPECT_EQ(read(kManifest), "absent");
    EXPECT_EQ(entries("/var/lib/etcd").size(), set_aside ? 2U : 1U);
    EXPECT_EQ(run(Kind::Survey), api::NodeReport{});
  }
  const std::string kept = entries("/var/lib/etcd/set-aside").at(0);
  EXPECT_EQ(read(format("/var/lib/etcd/set-aside/{}/member/snap/db", kept)), "data");
}

TEST_F(Node, KubeadmsEtcdIsInTheWayOnlyWhereItSharesThePortOrTheData) {
  const auto survey_beside = [&](const std::string& directory, int port) {
    write(
        "/etc/kubernetes/manifests/etcd.yaml",
        format(
            "spec:\n  containers:\n  - command: [etcd, --data-dir={}, '--advertise-client-urls=https://10.0.0.1:{}']\n",
            directory, port));
    return run(Kind::Survey).problem;
  };
  EXPECT_EQ(survey_beside("/data/etcd", 1), "");
  EXPECT_THAT(survey_beside("/data/etcd", order_.client_port), HasSubstr("dataDirectory: /data/etcd"));
  EXPECT_THAT(survey_beside("/var/lib/etcd/", 1), HasSubstr("is adopted only with one URL on port"));
}

class KubeadmsNode : public Node {
 protected:
  api::NodeReport survey_with(const std::string& host_path, const std::string& variables = "") {
    write("/etc/kubernetes/pki/etcd/ca.crt", pki::make_ca("etcd", wall_clock(), wall_clock() + 1h)->certificate);
    write("/etc/kubernetes/pki/etcd/healthcheck-client.key", "");
    write("/etc/kubernetes/manifests/etcd.yaml",
          format(R"(spec:
  containers:
  - command:
    - etcd
    - --data-dir=/var/lib/etcd
    - --advertise-client-urls=https://192.0.2.1:{}
    - --initial-advertise-peer-urls=https://192.0.2.1:{}
    - --trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
    - --peer-trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
    env: [{}]
    volumeMounts:
    - {{name: etcd-data, mountPath: /var/lib/etcd}}
    - {{name: etcd-certs, mountPath: /etc/kubernetes/pki/etcd}}
  volumes:
  - {{name: etcd-certs, hostPath: {{path: /etc/kubernetes/pki/etcd}}}}
  - {{name: etcd-data, hostPath: {{path: {}}}}}
)",
                 order_.client_port, order_.client_port + 1, variables, host_path));
    return run(Kind::Survey);
  }
};

TEST_F(KubeadmsNode, TheDataIsWhereTheVolumeIsAndNotWhereTheFlagSays) {
  write("/var/lib/etcd/member/snap/db", "from before the restore");
  const api::NodeReport moved = survey_with("/var/lib/etcd-restored");
  EXPECT_FALSE(moved.resident);
  EXPECT_THAT(moved.problem, HasSubstr("dataDirectory: /var/lib/etcd-restored"));
  EXPECT_TRUE(survey_with("/var/lib/etcd/").resident);
  order_.data_directory = "/var/lib/etcd-restored";
  EXPECT_TRUE(survey_with("/var/lib/etcd-restored").resident);
}

TEST_F(KubeadmsNode, AFlagCountsWhereverItIsSet) {
  const api::NodeReport report = survey_with("/var/lib/etcd",
                                             "{name: ETCD_QUOTA_BACKEND_BYTES, value: '8'}, {name: GOGC, value: '50'},"
                                             "{name: ETCD_UNSUPPORTED_ARCH, value: arm}, {name: ETCD_METRICS}");
  ASSERT_TRUE(report.resident);
  EXPECT_THAT(report.resident->flags, ElementsAre(Pair("quota-backend-bytes", "8")));
  EXPECT_THAT(survey_with("/var/lib/etcd", "{name: ETCD_WAL_DIR, value: /wal}").problem, HasSubstr("--wal-dir"));
  EXPECT_THAT(survey_with("/var/lib/etcd", "{name: ETCD_CONFIG_FILE, value: /c}").problem, HasSubstr("--config-file"));
}

TEST_F(KubeadmsNode, DataThatAMemberCouldNotOpenIsNotAdopted) {
  write("/var/lib/etcd/member/snap/db", "data");
  if (chown((root_ + "/var/lib/etcd").c_str(), geteuid() + 1, getegid()) != 0) GTEST_SKIP() << "it needs root";
  EXPECT_THAT(survey_with("/var/lib/etcd").problem, HasSubstr("only if root owns /var/lib/etcd"));
}

}  // namespace
}  // namespace quorate::installer
