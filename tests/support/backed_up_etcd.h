#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <ostream>
#include <random>
#include <stdexcept>

#include "backup/format/delta.h"
#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "backup/maintenance/work.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/process.h"
#include "lib/etcd/watch.h"
#include "lib/net/deadline.h"
#include "lib/pki/pki.h"
#include "support/lab_programs.h"

// Real etcd, and backups of it whose every object the test decides. A failure throws, which ends the test.
namespace quorate::test::backed_up {

// Only a failing test ever waits this long.
inline constexpr Duration kPatience = 60s;

inline void must(const Status& status) {
  if (!status) throw std::runtime_error(name_of(status.error().code) + ": " + status.error().message());
}

template <typename T>
T must(Result<T> result) {
  must(Status(result));
  return *std::move(result);
}

// "Code: message", or "ok".
inline std::string told(const Status& status) {
  return status ? "ok" : name_of(status.error().code) + ": " + status.error().message();
}

inline void eventually(const std::function<Status()>& attempt) {
  const net::Deadline deadline(kPatience);
  for (Status outcome = attempt(); !outcome; outcome = attempt()) {
    if (!deadline.check()) must(outcome);
    net::sleep_for(10ms, {});
  }
}

inline maintenance::ScratchFolder new_folder() {
  return must(maintenance::ScratchFolder::create(std::filesystem::temp_directory_path()));
}

// Each file's content, by its path within the folder.
inline std::map<std::string, std::string> files_in(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file()) files[file.path().lexically_relative(folder)] = must(read_file(file.path()));
  }
  return files;
}

// Random, so that several runs can share a machine.
inline std::string new_address() {
  std::random_device random;
  return format("127.{}.{}.{}", 1 + random() % 250, random() % 250, 1 + random() % 250);
}

using Keys = std::vector<etcd::KeyValue>;

// One member, on a loopback address of its own. Its folder serves as its volume.
class Etcd {
 public:
  explicit Etcd(const std::string& build = default_etcd()) : program(etcd_path(build)) {
    must(write_file_durably(key_file(), key));
  }

  // Later flags win. Does not wait.
  void launch(const std::vector<std::string>& flags = {}) {
    std::vector<std::string> command{program,
                                     "--name=" + address,
                                     "--data-dir=data",
                                     "--listen-client-urls=unix://etcd:0," + client_url(),
                                     "--advertise-client-urls=" + client_url(),
                                     "--listen-peer-urls=" + peer_url(),
                                     "--initial-advertise-peer-urls=" + peer_url(),
                                     "--initial-cluster=" + entry(),
                                     "--heartbeat-interval=30",
                                     "--election-timeout=300",
                                     "--strict-reconfig-check=false",
                                     "--bcrypt-cost=4",
                                     "--auth-token=jwt,priv-key=jwt.pem,sign-method=ES256"};
    command.insert(command.end(), flags.begin(), flags.end());
    process_ = must(Process::start(command, folder.path(), [this](std::string_view line) { last_line_ = line; }));
  }
  void await() {
    eventually([&]() -> Status {
      if (process_->ending()) throw std::runtime_error("etcd ended: " + last_line_);
      // Only this call waits for the connection; without it, gRPC takes seconds to notice one.
      QUORATE_TRY(client.status(1s));
      return Status(client.position(5s));
    });
  }
  void start(const std::vector<std::string>& flags = {}) {
    launch(flags);
    await();
  }
  // 3.4 would not listen on the socket that it leaves behind.
  void kill() {
    process_.reset();
    std::filesystem::remove(socket());
  }

  [[nodiscard]] std::vector<std::string> etcdctl_command(std::vector<std::string> words) const {
    words.insert(words.begin(), {program + "ctl", "--endpoints=" + client_url(), "--command-timeout=60s"});
    return words;
  }
  void etcdctl(std::vector<std::string> words) const {
    words.emplace_back("--dial-timeout=60s");
    std::string output;
    const auto tool = must(Process::start(etcdctl_command(words), "/", [&](auto line) { output += line; }));
    while (!tool->ending()) net::sleep_for(5ms, {});
    if (tool->ending() != "exited with status 0") throw std::runtime_error(output);
  }
  void turn_auth_on() const {
    etcdctl({"user", "add", "root:secret"});
    etcdctl({"user", "grant-role", "root", "root"});
    etcdctl({"auth", "enable"});
  }

  // Each returns the new revision.
  int64_t apply(const std::vector<etcd::Write>& writes) const { return must(client.apply(writes, kPatience)); }
  int64_t put(const std::string& name, const std::string& value, int64_t lease = 0) const {
    return apply({{name, value, lease}});
  }
  int64_t remove(const std::string& name) const { return apply({{name}}); }

  [[nodiscard]] int64_t revision() const { return must(client.position(kPatience)).revision; }
  [[nodiscard]] Keys keys(int64_t at = 0) const { return must(client.range({.revision = at}, kPatience)).items; }

  [[nodiscard]] std::string client_url() const { return format("http://{}:23379", address); }
  [[nodiscard]] std::string peer_url() const { return format("http://{}:23380", address); }
  [[nodiscard]] std::string entry() const { return address + "=" + peer_url(); }
  [[nodiscard]] std::string socket() const { return folder / "etcd:0"; }
  [[nodiscard]] std::string key_file() const { return folder / "jwt.pem"; }

  const std::string program;
  const std::string address = new_address();
  const maintenance::ScratchFolder folder = new_folder();
  const std::string key = must(pki::make_key());
  const etcd::Client client{{.target = "unix:" + socket(), .jwt_key = key}};

 private:
  std::string last_line_;
  std::unique_ptr<Process> process_;
};

// A store in a directory, with one history of a running etcd. Its clock moves by a minute with each revision.
class Backup {
 public:
  explicit Backup(const Etcd& etcd, std::map<std::string, std::string> keys = {})
      : access{.url = "file://" + folder.path(), .keys = std::move(keys)},
        history{.sequence = 1, .cluster_id = api::hex_id(must(etcd.client.position(kPatience)).cluster_id)},
        etcd_(etcd) {}

  static Time time_of(int64_t revision) { return *parse_time("2026-01-31T12:00:00Z") + revision * 1min; }

  // These two return the path of the new object.
  std::string full() {
    const int64_t revision = etcd_.revision();
    const std::string name = backup::key_of(history, backup::FullObject{revision, revision, time_of(revision)});
    must(etcd_.client.snapshot(*must(backup::create_object(*store, name, keyring_)), kPatience));
    if (stored_ == 0) stored_ = revision;
    return folder / name;
  }
  std::string delta() {
    const etcd::Position last = must(etcd_.client.position(kPatience));
    etcd::Watch watch(etcd_.client, {last.cluster_id, stored_}, {});
    backup::DeltaWriter writer;
    const auto add = [&](int64_t revision, std::span<const etcd::Event> events) {
      std::vector<backup::Change> changes;
      for (const etcd::Event& event : events) {
        changes.push_back({event.deleted, event.bytes});
        if (event.lease == 0 || writer.leases().contains(event.lease)) continue;
        writer.leases()[event.lease] = must(etcd_.client.lease(event.lease, kPatience)).value_or(etcd::Lease()).granted;
      }
      writer.add({revision, time_of(revision), changes});
      stored_ = revision;
    };
    while (stored_ < last.revision) {
      if (!must(watch.read(kPatience, add))) throw std::runtime_error("the watch is silent");
    }
    return folder / must(backup::write_delta(*store, history, keyring_, writer)).key;
  }
  void beat(Duration period = 10ms) const {
    const api::Point complete{stored_, time_of(stored_) + 30s};
    must(backup::write_heartbeat(*store, history, {"prod/demo", "uid-1", 1, period, wall_clock(), complete}));
  }
  // As a live cluster does, until the thread is destroyed.
  [[nodiscard]] std::jthread keep_beating() const {
    beat(10s);
    return std::jthread([this](const std::stop_token& stop) {
      while (net::sleep_for(100ms, stop)) beat(10s);
    });
  }

  const maintenance::ScratchFolder folder = new_folder();
  const api::StoreAccess access;
  const std::shared_ptr<stores::Store> store = must(stores::open_store(access.url, {}));
  backup::History history;

 private:
  const Etcd& etcd_;
  backup::Keyring keyring_ = must(backup::parse_keyring(access.keys));
  int64_t stored_ = 0;
};

inline void cut_short(const std::string& file) {
  std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
}

}  // namespace quorate::test::backed_up

namespace quorate::etcd {

inline void PrintTo(const KeyValue& entry, std::ostream* out) {
  *out << format("{}={} (revisions {} to {}, lease {})", entry.key, shorten(entry.value, 20), entry.create_revision,
                 entry.mod_revision, entry.lease);
}

}  // namespace quorate::etcd
