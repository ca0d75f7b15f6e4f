#include "sim/membership.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <map>
#include <random>

#include "lib/base/format.h"
#include "lib/base/process.h"
#include "lib/etcd/client.h"
#include "lib/etcd/version.h"
#include "lib/net/http_client.h"
#include "support/control.h"
#include "support/lab_programs.h"

// The simulator's rules of membership, held against every build of etcd that is at hand.
namespace quorate::test {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using sim::Contact;

constexpr Duration kLimit = 20s;
// Every call goes to this member, which is never stopped.
constexpr char kCaller = 'a';

std::vector<std::string> etcd_executables() {
  std::vector<std::string> found = etcd_folders();
  for (std::string& folder : found) folder += "/etcd";
  return found;
}

api::Version version_of(const std::string& etcd) {
  std::string banner;
  const auto process = must(Process::start({etcd, "--version"}, "/", [&](auto line) { banner += line; }));
  eventually([&] { return process->ending() ? Status() : Error{Code::Timeout, "run " + etcd, "it does not end"}; });
  return api::parse_version(etcd::version_in_banner(banner).value());
}

// Random, so that several runs can share a machine.
std::string new_network() {
  std::random_device random;
  return format("127.{}.{}.", 1 + random() % 250, random() % 250);
}

// A real cluster and the model, side by side. Members are named by letters.
class Twins {
 public:
  explicit Twins(const std::string& executable) : executable_(executable), version_(version_of(executable)) {
    for (const char name : {'a', 'b', 'c'}) model_.peers.push_back({id_of(name), "", peer_url(name), false});
    for (const char name : {'a', 'b', 'c'}) spawn(name, "new");
    await_quorum();
  }

  void start(char name) {
    spawn(name, "existing");
    eventually([&] { return is_connected(name) ? Status() : Error{Code::Timeout, "start", "no connection"}; });
  }

  void stop(char name) {
    running_.erase(name);
    eventually([&] { return is_connected(name) ? Error{Code::Timeout, "stop", "still connected"} : Status(); });
    await_quorum();
  }

  void add(char name) {
    compare(
        format("add {}", name),
        [&](sim::Membership& model, const auto& contacts) {
          return model.add_learner(id_of(name), peer_url(name), version_, contacts);
        },
        [&] { return client_.add_learner(peer_url(name), kLimit); });
  }

  void promote(char name) {
    compare(
        format("promote {}", name),
        [&](sim::Membership& model, const auto& contacts) {
          return model.promote(id_of(name), running_.contains(name), contacts);
        },
        [&, id = real_id_of(name)] { return client_.promote(id, kLimit); });
  }

  void remove(char name) {
    compare(
        format("remove {}", name),
        [&](sim::Membership& model, const auto& contacts) { return model.remove(id_of(name), contacts); },
        [&, id = real_id_of(name)] { return client_.remove(id, kLimit); });
    if (model_.find(id_of(name)) == nullptr) running_.erase(name);
    await_quorum();
  }

 private:
  static api::MemberId id_of(char name) { return api::MemberId{static_cast<uint64_t>(name)}; }
  [[nodiscard]] std::string host(char name) const { return network_ + std::to_string(name); }
  [[nodiscard]] std::string peer_url(char name) const { return format("http://{}:23380", host(name)); }
  [[nodiscard]] std::string client_url(char name) const { return format("http://{}:23379", host(name)); }

  void spawn(char name, const char* state) {
    std::vector<std::string> members;
    members.reserve(model_.peers.size());
    for (const api::Peer& peer : model_.peers) {
      members.push_back(format("{}={}", static_cast<char>(peer.id), peer.peer_url));
    }
    last_start_ = Clock::now();
    newest_ = name;
    running_[name] = must(
        Process::start({executable_, format("--name={}", name), "--initial-cluster=" + join(members, ","),
                        format("--initial-cluster-state={}", state), "--listen-peer-urls=" + peer_url(name),
                        "--initial-advertise-peer-urls=" + peer_url(name), "--listen-client-urls=" + client_url(name),
                        "--advertise-client-urls=" + client_url(name), "--pre-vote=true"},
                       folder_.path(), [](std::string_view) {}));
    model_.find(id_of(name))->name = name;
  }

  void await_quorum() const {
    // Only this call waits for the connection.
    eventually([&] { return Status(client_.status(1s)); });
    eventually([&] { return Status(client_.get("key", 1s)); });
  }

  // An ID that no member has, if there is no such member.
  [[nodiscard]] uint64_t real_id_of(char name) const {
    for (const etcd::Member& member : must(client_.members(kLimit))) {
      if (member.peer_urls.at(0) == peer_url(name)) return member.id;
    }
    return 1;
  }

  [[nodiscard]] bool is_connected(char name) const {
    const auto metrics =
        must(must(net::HttpClient::create({.url = client_url(kCaller)})).send({.target = "/metrics"}, kLimit));
    return etcd::parse_connected_peers(metrics.body).contains(real_id_of(name));
  }

  [[nodiscard]] sim::Membership::Contacts contacts(Contact with_newest) const {
    return [this, with_newest](api::MemberId id) {
      const auto name = static_cast<char>(id);
      if (!running_.contains(name)) return Contact::None;
      return name == newest_ ? with_newest : Contact::Steady;
    };
  }

  // No outcome depends on how fast the machine is. What the model accepts is repeated until etcd does, and what it
  // refuses is tried only once the connections are old enough not to be the cause.
  template <typename Modelled, typename Real>
  void compare(const std::string& call, Modelled modelled, Real real) {
    SCOPED_TRACE(format("etcd {}: {}", version_.text(), call));
    sim::Membership too_soon = model_;
    const bool needs_steady_contact = !modelled(too_soon, contacts(Contact::Recent));
    if (const Status expected = modelled(model_, contacts(Contact::Steady)); expected) {
      eventually(real);
      EXPECT_TRUE(!needs_steady_contact || Clock::now() - last_start_ >= sim::kSteadyContact);
    } else {
      std::this_thread::sleep_until(last_start_ + sim::kSteadyContact + 2s);
      EXPECT_FALSE(real().ok()) << "the model refuses: " << expected.error().cause;
    }
    await_quorum();
    const std::vector<etcd::Member> members = must(client_.members(kLimit));
    EXPECT_EQ(members.size(), model_.peers.size());
    EXPECT_EQ(std::ranges::count(members, false, &etcd::Member::learner), model_.voters());
  }

  const std::string executable_;
  const api::Version version_;
  const std::string network_ = new_network();
  const Folder folder_;
  const etcd::Client client_{{.target = "ipv4:" + host(kCaller) + ":23379"}};
  sim::Membership model_;
  std::map<char, std::unique_ptr<Process>> running_;
  Clock::time_point last_start_;
  char newest_ = 0;
};

// The builds run side by side, since they mostly wait.
void on_every_etcd(void (*script)(Twins&)) {
  const std::vector<std::string> executables = etcd_executables();
  ASSERT_FALSE(executables.empty()) << "there is no etcd to test with: run tests/lab/kubelab install";
  std::vector<std::future<void>> runs;
  runs.reserve(executables.size());
  for (const std::string& executable : executables) {
    runs.push_back(std::async(std::launch::async, [=] {
      Twins twins(executable);
      script(twins);
    }));
  }
  for (size_t index = 0; index < runs.size(); ++index) EXPECT_NO_THROW(runs[index].get()) << executables[index];
}

TEST(MembershipModel, AgreesWithEtcdOnReplacingADeadVoterAndShrinkingToOne) {
  on_every_etcd([](Twins& cluster) {
    cluster.stop('c');
    cluster.add('d');     // a voter is down
    cluster.remove('b');  // it would leave one of two
    cluster.remove('c');
    cluster.remove('c');  // it is gone
    cluster.add('d');
    cluster.add('d');      // its URL is taken
    cluster.add('e');      // there is a learner already
    cluster.promote('d');  // it has never run
    cluster.start('d');
    cluster.promote('d');
    cluster.remove('b');   // only once d has been connected for a while
    cluster.promote('d');  // it votes already
    cluster.remove('d');
    cluster.remove('a');  // it is the last
    cluster.add('e');
    cluster.remove('e');
  });
}

TEST(MembershipModel, AgreesWithEtcdOnFourVotersWithOneDown) {
  on_every_etcd([](Twins& cluster) {
    cluster.add('d');
    cluster.start('d');
    cluster.promote('d');
    cluster.stop('c');
    cluster.add('e');  // this depends on the release
    cluster.remove('e');
    cluster.remove('d');
    cluster.remove('b');  // it would leave one of two
    cluster.start('c');
    cluster.add('f');  // only once c has been connected for a while
    cluster.remove('b');
  });
}

}  // namespace
}  // namespace quorate::test
