#pragma once

#include <gmock/gmock.h>

#include <list>

#include "backup/format/delta.h"
#include "backup/format/heartbeat.h"
#include "lib/base/process.h"
#include "lib/etcd/client.h"
#include "support/control.h"

namespace quorate::test {

inline constexpr Duration kHeartbeat = 1s;
inline constexpr int64_t kLongestBacklog = 500;

// A real etcd, and a capturer beside it.
class Member {
 public:
  Member(std::string name, std::string build, const std::string& jwt_key);

  [[nodiscard]] std::string peer() const { return name_ + "=" + peer_url_; }
  [[nodiscard]] const std::string& folder() const { return folder_.path(); }
  [[nodiscard]] std::string log() const;

  void start_etcd(const std::string& peers, const std::string& token);
  void kill_etcd() { etcd_.reset(); }
  [[nodiscard]] etcd::MemberStatus await_leader() const;
  // Its output. It must succeed.
  std::string etcdctl(std::vector<std::string> arguments) const;
  [[nodiscard]] std::string snapshot_status(const std::string& file) const;

  void give(const api::CaptureOrder& order) const;
  void start_capture();
  void kill_capture() { capture_.reset(); }
  void signal_capture(int signal) const;
  // Returns how it ended.
  std::string stop_capture();
  void limit_file_size(uint64_t bytes) const;
  api::CaptureReport await(const std::string& what, const std::function<bool(const api::CaptureReport&)>& holds) const;

 private:
  [[nodiscard]] std::string output_of(const std::vector<std::string>& arguments) const;
  Process::LineHandler keeping_lines();

  std::string name_;
  std::string build_;
  std::string peer_url_;
  Folder folder_;
  mutable std::mutex mutex_;
  std::string log_;
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> capture_;

 public:
  const etcd::Client client;
};

#define AWAIT(member, ...) (member).await(#__VA_ARGS__, [&](const api::CaptureReport& r) { return __VA_ARGS__; })

void await_true(const std::string& what, const std::function<bool()>& holds);
backup::Heartbeat await_heartbeat(stores::Store& store, const backup::History& history, int64_t revision, Time after);

// Members, and a directory as their store.
class Capture : public testing::Test {
 protected:
  Capture();
  void TearDown() override;
  [[nodiscard]] virtual std::string build() const;

  // Starts the etcds of a new cluster, and returns its leader.
  Member& found(int size = 1);
  // Starts capturers for all members, and returns a leader that has stored its first full.
  Member& found_and_capture(int size = 1);
  // Gives `order` a new ID, and gives it to all members.
  void reorder();
  // Makes this many revisions, and returns the last.
  int64_t write(const Member& member, int count, size_t value_bytes = 10);
  api::CaptureReport await_stored(const Member& member, int64_t revision);
  void set_store_alive(bool alive) const;

  [[nodiscard]] backup::Catalog catalog() const;
  [[nodiscard]] backup::History history() const;
  [[nodiscard]] std::vector<backup::Delta> read_deltas() const;
  // That the newest history is one window up to etcd's revision, and that its deltas equal a watch of etcd.
  void expect_whole_chain(const Member& member) const;

  Folder folder;
  std::string jwt_key = must(pki::make_key());
  api::CaptureOrder order;
  std::shared_ptr<stores::Store> store;
  std::list<Member> members;

 private:
  int serial_ = 0;
};

class EveryEtcd : public Capture, public testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] std::string build() const override { return GetParam(); }
};

}  // namespace quorate::test
