#include "sim/versions.h"

#include <gtest/gtest.h>

#include <future>
#include <list>

#include "api/version.h"
#include "lib/etcd/last_error.h"
#include "support/backed_up_etcd.h"

// The simulator's rules on minor versions, held against each pair of neighbouring ones.
namespace quorate::test::backed_up {
namespace {

// Longer than etcd takes between two looks at its members' versions.
constexpr Duration kTwoLooks = 9s;

// A real cluster and the model, side by side. The first member takes every call.
class VersionTwins {
 public:
  VersionTwins(int first, int second) {
    add_node(first);
    add_node(second);
    for (Node& node : nodes_) spawn(node, "new");
    settle();
  }

  void stop(size_t index) { at(index).process.reset(); }

  // Starts a member again on its data.
  void restart(size_t index, int minor) {
    Node& node = at(index);
    const std::string expected = sim::objection_to_data(minor, node.cluster, node.cluster);
    if (node.process) node.process->terminate();
    eventually(
        [&] { return !node.process || node.process->ending() ? Status() : Error{Code::NotReady, "", "it runs"}; });
    node.minor = minor;
    spawn(node, "existing");
    expect_start(node, expected);
    EXPECT_EQ(api::tells_of_newer_data(node.last_error), !expected.empty());
    settle();
  }

  // The learner is removed again.
  void join(int minor) {
    Node& node = add_node(minor);
    eventually([&] { return client().add_learner(node.peer_url(), kPatience); });
    spawn(node, "existing");
    expect_start(node, model_.objection_to_joiner(minor));
    for (const etcd::Member& member : must(client().members(kPatience))) {
      if (member.learner) must(client().remove(member.id, kPatience));
    }
    nodes_.pop_back();
  }

  void enable_downgrade(int minor) {
    const Status real = client().enable_downgrade(api::Version{minor}.series(), kPatience);
    EXPECT_EQ(real.ok(), model_.enable_downgrade(minor).ok()) << told(real);
    settle();
  }

  void cancel_downgrade() {
    model_.cancel_downgrade();
    must(client().cancel_downgrade(kPatience));
    settle();
  }

  // That nothing changes can be seen only by waiting.
  void expect_no_change() {
    std::this_thread::sleep_for(kTwoLooks);
    EXPECT_EQ(told(compare()), "ok");
  }

 private:
  struct Node {
    int minor = 0;
    int cluster = 0;  // the version that its data has
    std::string address = new_address();
    maintenance::ScratchFolder folder = new_folder();
    etcd::Client client{{.target = "unix:" + folder / "etcd:0"}};
    std::string last_error;
    std::unique_ptr<Process> process;

    [[nodiscard]] std::string peer_url() const { return format("http://{}:23380", address); }
  };

  Node& at(size_t index) { return *std::next(nodes_.begin(), static_cast<ptrdiff_t>(index)); }
  const etcd::Client& client() { return at(0).client; }
  Node& add_node(int minor) {
    nodes_.emplace_back().minor = minor;
    return nodes_.back();
  }

  void spawn(Node& node, const char* state) {
    std::vector<std::string> entries;
    for (const Node& each : nodes_) entries.push_back(each.address + "=" + each.peer_url());
    node.process.reset();
    node.last_error.clear();
    std::filesystem::remove(node.folder / "etcd:0");
    node.process =
        must(Process::start({etcd_path(kEachMinor.at(node.minor - api::kOldestMinor)), "--name=" + node.address,
                             "--logger=zap", "--initial-cluster=" + quorate::join(entries, ","),
                             format("--initial-cluster-state={}", state), "--listen-peer-urls=" + node.peer_url(),
                             "--initial-advertise-peer-urls=" + node.peer_url(), "--listen-client-urls=unix://etcd:0",
                             "--advertise-client-urls=unix://etcd:0", "--strict-reconfig-check=false"},
                            node.folder.path(), [&node](std::string_view line) {
                              if (node.last_error.empty())
                                node.last_error = etcd::last_error_in(line.substr(0, line.find('\n')));
                            }));
  }

  static void expect_start(Node& node, const std::string& objection) {
    eventually([&] { return node.process->ending() ? Status() : Status(node.client.status(200ms)); });
    const bool has_ended = node.process->ending().has_value();
    if (has_ended) node.process.reset();
    EXPECT_EQ(has_ended ? node.last_error : "", objection) << "etcd 3." << node.minor;
  }

  Status compare() {
    for (Node& node : nodes_) {
      if (!node.process) continue;
      const auto status = node.client.status(1s);
      QUORATE_TRY(status);
      const auto agreed = node.client.cluster_version(1s);
      QUORATE_TRY(agreed);
      const etcd::Series wanted{3, model_.cluster};
      if (*agreed != wanted) return Error{Code::NotReady, "", "the cluster's version is not " + wanted.text()};
      if (node.minor >= 6 &&
          etcd::parse_series(status->storage_version).value_or(etcd::Series{3, 5}) != std::max(wanted, {3, 5})) {
        return Error{Code::NotReady, "", "the storage version is " + status->storage_version};
      }
      if (status->downgrade_enabled == (model_.downgrade_to == 0)) return Error{Code::NotReady, "", "the downgrade"};
      node.cluster = model_.cluster;
    }
    return {};
  }

  void settle() {
    std::vector<int> minors;
    for (const Node& node : nodes_) minors.push_back(node.process ? node.minor : 0);
    // Without quorum, nothing is decided.
    if (std::ranges::count(minors, 0) > 0) return;
    model_.agree(std::ranges::min(minors), minors);
    eventually([&] { return compare(); });
  }

  sim::Versions model_;
  std::list<Node> nodes_;
};

// The pairs run side by side, since they mostly wait.
void for_each_pair(int oldest, void (*script)(int older, int newer)) {
  std::vector<std::future<void>> runs;
  for (int older = oldest; older < api::kNewestMinor; ++older)
    runs.push_back(std::async(std::launch::async, script, older, older + 1));
  for (auto& run : runs) EXPECT_NO_THROW(run.get());
}

TEST(VersionModel, AgreesWithEtcdOnAnUpgrade) {
  for_each_pair(4, [](int older, int newer) {
    VersionTwins cluster(older, older);
    cluster.restart(1, newer);
    cluster.expect_no_change();
    cluster.join(older);
    cluster.join(newer);
    cluster.restart(0, newer);
    cluster.join(older);
    cluster.restart(1, older);
    cluster.restart(1, newer);
  });
}

TEST(VersionModel, AgreesWithEtcdOnADowngradeThatIsCancelledAndOneThatEnds) {
  for_each_pair(5, [](int older, int newer) {
    VersionTwins cluster(newer, newer);
    cluster.enable_downgrade(older - 1);
    cluster.enable_downgrade(older);
    cluster.join(older);
    cluster.join(newer);
    cluster.cancel_downgrade();  // the version goes up again
    cluster.enable_downgrade(older);
    cluster.restart(1, older);
    cluster.cancel_downgrade();  // a member holds it down
    cluster.expect_no_change();
    cluster.enable_downgrade(older);  // it is the present version
    cluster.join(newer);
    cluster.restart(0, older);
  });
}

}  // namespace
}  // namespace quorate::test::backed_up
