#include "integration/capture/member.h"

#include <sys/resource.h>

#include <csignal>
#include <random>

#include "api/backup_codec.h"
#include "lib/base/format.h"
#include "lib/etcd/watch.h"
#include "support/lab_programs.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;

// Random, so that several runs can share a machine.
std::string new_peer_url() {
  std::random_device random;
  return format("http://127.{}.{}.{}:12380", 1 + random() % 250, random() % 250, 1 + random() % 250);
}

std::string await_ending(Process& process) {
  eventually([&] { return process.ending() ? Status() : Error{Code::Timeout, "await a process", "it does not end"}; });
  return process.ending().value();
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, EveryEtcd, testing::ValuesIn(etcd_folders()));

Member::Member(std::string name, std::string build, const std::string& jwt_key)
    : name_(std::move(name)),
      build_(std::move(build)),
      peer_url_(new_peer_url()),
      client({.target = "unix:" + folder() + "/etcd.sock:0", .jwt_key = jwt_key}) {
  must(write_file_durably(folder() + "/jwt.pem", jwt_key));
}

std::string Member::log() const {
  const std::lock_guard lock(mutex_);
  return log_;
}

Process::LineHandler Member::keeping_lines() {
  return [this](std::string_view line) {
    const std::lock_guard lock(mutex_);
    log_ += line;
  };
}

void Member::start_etcd(const std::string& peers, const std::string& token) {
  etcd_ = must(Process::start(
      {build_ + "/etcd", "--name=" + name_, "--data-dir=data", "--listen-client-urls=unix://etcd.sock:0",
       "--advertise-client-urls=unix://etcd.sock:0", "--listen-peer-urls=" + peer_url_,
       "--initial-advertise-peer-urls=" + peer_url_, "--initial-cluster=" + peers, "--initial-cluster-token=" + token,
       "--auth-token=jwt,priv-key=jwt.pem,sign-method=ES256", "--bcrypt-cost=4", "--logger=zap", "--log-level=error",
       "--pre-vote", peers == peer() ? "--election-timeout=100" : "--election-timeout=2000", "--heartbeat-interval=20"},
      folder(), keeping_lines()));
}

etcd::MemberStatus Member::await_leader() const {
  // Only this call waits for the connection; without it, gRPC takes seconds to notice one.
  eventually([&] { return Status(client.status(1s)); });
  eventually([&] { return Status(client.position(1s)); });
  return must(client.status(kPatience));
}

std::string Member::etcdctl(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {build_ + "/etcdctl", "--endpoints=unix://etcd.sock:0", "--dial-timeout=30s",
                                       "--command-timeout=30s"});
  return output_of(arguments);
}

std::string Member::snapshot_status(const std::string& file) const {
  return output_of(
      {build_ + (fs::exists(build_ + "/etcdutl") ? "/etcdutl" : "/etcdctl"), "snapshot", "status", file, "-w", "json"});
}

std::string Member::output_of(const std::vector<std::string>& arguments) const {
  std::string output;
  const auto process = must(Process::start(arguments, folder(), [&](std::string_view line) { output += line; }));
  if (await_ending(*process) != "exited with status 0") throw std::runtime_error(arguments.front() + ": " + output);
  return output;
}

void Member::give(const api::CaptureOrder& order) const {
  must(write_file_durably(folder() + "/order", api::encode(order)));
}

void Member::start_capture() {
  fs::remove(folder() + "/report");
  capture_ = must(Process::start({fs::read_symlink("/proc/self/exe"), "capture", folder()}, "/", keeping_lines()));
}

void Member::signal_capture(int signal) const { ASSERT_EQ(kill(capture_->id(), signal), 0); }

std::string Member::stop_capture() {
  capture_->terminate();
  return await_ending(*capture_);
}

void Member::limit_file_size(uint64_t bytes) const {
  const rlimit limit{bytes, RLIM_INFINITY};
  ASSERT_EQ(prlimit(capture_->id(), RLIMIT_FSIZE, &limit, nullptr), 0);
}

api::CaptureReport Member::await(const std::string& what,
                                 const std::function<bool(const api::CaptureReport&)>& holds) const {
  api::CaptureReport report;
  eventually([&]() -> Status {
    const auto text = read_file(folder() + "/report");
    QUORATE_TRY(text);
    report = must(api::decode<api::CaptureReport>(*text));
    return holds(report) ? Status() : Error{Code::Timeout, "await " + what, *text};
  });
  return report;
}

Capture::Capture()
    : order{.store = {.url = "file://" + folder.path() + "/link"},
            .owner = "test/demo",
            .owner_uid = "first",
            .epoch = 1,
            .full_schedule = "@every 5000w",
            .delta_period = 100ms,
            .retention = 24h},
      store(must(stores::open_store("file://" + folder.path() + "/store", {}))) {
  fs::create_directory(folder.path() + "/store");
  set_store_alive(true);
}

void Capture::TearDown() {
  for (const Member& member : members) {
    if (HasFailure()) std::cout << "--- " << member.peer() << '\n' << shorten(member.log(), 8000);
  }
}

std::string Capture::build() const { return etcd_folder(); }

Member& Capture::found(int size) {
  std::vector<Member*> founders;
  std::vector<std::string> peers;
  for (int count = 0; count < size; ++count) {
    founders.push_back(&members.emplace_back(format("demo-{}", members.size()), build(), jwt_key));
    peers.push_back(founders.back()->peer());
  }
  for (Member* member : founders) member->start_etcd(join(peers, ","), "first");
  const uint64_t leader = founders.front()->await_leader().leader;
  return **std::ranges::find(founders, leader, [](const Member* member) { return member->await_leader().id; });
}

Member& Capture::found_and_capture(int size) {
  Member& leader = found(size);
  reorder();
  for (Member& member : members) member.start_capture();
  AWAIT(leader, r.last_full.has_value());
  return leader;
}

void Capture::reorder() {
  order.id = std::to_string(++serial_);
  for (const Member& member : members) member.give(order);
}

int64_t Capture::write(const Member& member, int count, size_t value_bytes) {
  for (; count > 0; --count) {
    must(member.client.put(format("key-{}", ++serial_ % 50), std::string(value_bytes, 'v'), kPatience));
  }
  return must(member.client.position(kPatience)).revision;
}

api::CaptureReport Capture::await_stored(const Member& member, int64_t revision) {
  return AWAIT(member,
               r.last_delta && r.last_delta->revision == revision && r.newest && r.newest->revision == revision);
}

void Capture::set_store_alive(bool alive) const {
  fs::create_symlink(alive ? "store" : "nowhere", folder.path() + "/next");
  fs::rename(folder.path() + "/next", folder.path() + "/link");
}

backup::Catalog Capture::catalog() const { return must(backup::read_catalog(*store)); }

backup::History Capture::history() const {
  const backup::Catalog all = catalog();
  return all.histories.at(all.histories.size() - 1);
}

std::vector<backup::Delta> Capture::read_deltas() const {
  std::vector<backup::Delta> deltas;
  for (const backup::DeltaObject& object : history().deltas) {
    must(deltas.emplace_back().read(*store, object, must(backup::parse_keyring(order.store.keys))));
  }
  return deltas;
}

void Capture::expect_whole_chain(const Member& member) const {
  const etcd::Position end = must(member.client.position(kPatience));
  const auto windows = backup::windows(history());
  ASSERT_EQ(windows.size(), 1);
  EXPECT_EQ(windows[0].to.revision, end.revision);

  const auto describe = [](const auto& changes) {
    std::string text;
    for (const auto& change : changes) text += format("{} {};", change.deleted, change.bytes);
    return text;
  };
  std::map<int64_t, std::string> truth;
  etcd::Watch watch(member.client, {end.cluster_id, 1}, {});
  eventually([&]() -> Status {
    while (must(watch.read(20ms, [&](int64_t number, auto events) { truth[number] = describe(events); }))) {
    }
    return truth.contains(end.revision) ? Status() : Error{Code::Timeout, "watch", "it is behind"};
  });
  for (const backup::Delta& delta : read_deltas()) {
    for (const backup::Revision& revision : delta.revisions()) {
      EXPECT_TRUE(describe(revision.changes) == truth[revision.number]) << "at revision " << revision.number;
    }
  }
}

void await_true(const std::string& what, const std::function<bool()>& holds) {
  eventually([&] { return holds() ? Status() : Error{Code::Timeout, "await " + what, "it is not so"}; });
}

backup::Heartbeat await_heartbeat(stores::Store& store, const backup::History& history, int64_t revision, Time after) {
  std::optional<backup::Heartbeat> heartbeat;
  await_true("a heartbeat", [&] {
    heartbeat = must(backup::read_heartbeat(store, history));
    return heartbeat && heartbeat->complete && heartbeat->complete->revision == revision &&
           heartbeat->complete->time > after;
  });
  return heartbeat.value();
}

}  // namespace quorate::test
