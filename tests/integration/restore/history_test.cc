#include <gmock/gmock.h>

#include <random>

#include "integration/restore/etcd.h"
#include "lib/base/base64.h"

// Histories that a real etcd made and the real capture stored, with that etcd as the oracle.
namespace quorate::restore {
namespace {

using testing::IsEmpty;

constexpr int64_t kBump = 1'000'000'000;

// What the source answered for one revision.
struct Answer {
  int64_t revision = 0;
  Rows keys;
  std::map<int64_t, int64_t> lease_ttls;  // of the leases in use
};

class RandomClient {
 public:
  RandomClient(const Etcd& etcd, unsigned seed) : etcd_(etcd), random_(seed) {}

  int64_t pick(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random_); }

  void write(int requests) {
    for (int count = 0; count < requests; ++count) {
      const int64_t kind = pick(0, 19);
      if (kind < 11) {
        etcd_.call("kv/put", put_of(key()));
      } else if (kind < 14) {
        etcd_.call("kv/deleterange", {{"key", base64_encode(key())}});
      } else if (kind < 15) {
        etcd_.call("kv/deleterange", deletion_of_folder(pick(0, 3)));
      } else if (kind < 18) {
        transact();
      } else {
        grant();
      }
    }
  }

  void grant() {
    const int64_t ttl = pick(1000, 2000);
    live_leases_.push_back(etcd_.grant(ttl));
    ttls_[live_leases_.back()] = ttl;
  }

  void revoke() {
    etcd_.call("lease/revoke", {{"ID", std::to_string(live_leases_.front())}});
    live_leases_.erase(live_leases_.begin());
  }

  Answer ask(int64_t revision) const {
    const json::value range = etcd_.range(revision);
    Answer answer{revision, keys_in(range)};
    for (const json::value& entry : json::items(range, "/kvs")) {
      if (const int64_t lease = number_at(entry, "/lease"); lease != 0) answer.lease_ttls[lease] = ttls_.at(lease);
    }
    return answer;
  }

 private:
  std::string key() { return key_in(pick(0, 3)); }
  std::string key_in(int64_t folder) { return format("/{}/{}", folder, pick(0, 7)) + std::string("\0\xff", 2); }

  json::object put_of(const std::string& key) {
    const int64_t size = pick(0, 39) == 0 ? pick(5000, 600'000) : pick(0, 4) * 40;
    std::string value(size, '\0');
    for (char& byte : value) byte = static_cast<char>(random_());
    const bool is_leased = !live_leases_.empty() && pick(0, 2) == 0;
    const int64_t lease = is_leased ? live_leases_[pick(0, std::ssize(live_leases_) - 1)] : 0;
    return {{"key", base64_encode(key)}, {"value", base64_encode(value)}, {"lease", std::to_string(lease)}};
  }

  static json::object deletion_of_folder(int64_t folder) {
    return {{"key", base64_encode(format("/{}/", folder))}, {"range_end", base64_encode(format("/{}0", folder))}};
  }

  // etcd refuses a transaction whose parts overlap, so each has a folder of its own.
  void transact() {
    const int64_t first = pick(0, 3);
    etcd_.call("kv/txn",
               {{"success", json::array{json::object{{"request_put", put_of(key_in(first))}},
                                        json::object{{"request_delete_range", deletion_of_folder((first + 1) % 4)}},
                                        json::object{{"request_put", put_of(key_in((first + 2) % 4))}}}}});
  }

  const Etcd& etcd_;
  std::mt19937 random_;
  std::vector<int64_t> live_leases_;
  std::map<int64_t, int64_t> ttls_;
};

class Captured : public testing::TestWithParam<std::string> {
 protected:
  void expect_restores(const Options& options, const Answer& answer) const {
    SCOPED_TRACE(format("revision {}{}", answer.revision, options.moment.to_time ? ", by its time" : ""));
    const Restored restored(build_, url_, options);
    EXPECT_EQ(restored.outcome.revision, answer.revision);
    EXPECT_THAT(restored.outcome.warnings, IsEmpty());
    EXPECT_EQ(restored.etcd.revision(), options.keeps_revision ? answer.revision : restored.outcome.served_revision);
    EXPECT_EQ(restored.etcd.keys(), answer.keys);
    for (const auto& [lease, ttl] : answer.lease_ttls) EXPECT_EQ(restored.etcd.granted_ttl(lease), ttl);
  }

  const std::string& build_ = GetParam();
  const Folder store_;
  const std::string url_ = "file://" + store_.path();
  const Etcd source_{build_};
};

// --gtest_shuffle gives other histories, and prints the seed that repeats them.
TEST_P(Captured, ARandomHistoryRestoresToEtcdsOwnAnswers) {
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  RandomClient client(source_, seed + std::hash<std::string>()(build_));
  std::vector<std::pair<Options, Answer>> cases;
  {
    Capture capture(source_, url_);
    for (int round = 0; round < 4; ++round) {
      const int64_t first = source_.revision();
      client.grant();
      client.write(60);
      capture.await_all_changes();
      const Time now = wall_clock();
      const int64_t last = source_.revision();
      cases.emplace_back(Options{.moment = {.to_time = now}}, client.ask(last));
      for (const bool keeps : {false, true}) {
        const int64_t revision = client.pick(first, last);
        cases.emplace_back(Options{.moment = {.to_revision = revision}, .keeps_revision = keeps}, client.ask(revision));
      }
      eventually("the clock to move", [&] { return wall_clock() > now; });

      source_.call("kv/compaction", {{"revision", client.pick(first + 1, last)}, {"physical", true}});
      client.revoke();
      if (round % 2 == 1) continue;
      source_.call("auth/role/add", {{"name", format("role{}", round)}});
      capture.take_full();
    }
    source_.put("last", "put");
    source_.call("kv/deleterange", {{"key", base64_encode("last")}});
    capture.await_all_changes();
  }
  cases.emplace_back(Options{.keeps_revision = true}, client.ask(source_.revision()));
  for (const auto& [options, answer] : cases) expect_restores(options, answer);

  const auto roles = [&](const Options& options) {
    return json::items(Restored(build_, url_, options).etcd.call("auth/role/list"), "/roles");
  };
  EXPECT_EQ(roles(cases.front().first), json::array());
  EXPECT_EQ(roles({}), (json::array{"role0", "role2"}));
}

TEST_P(Captured, ALeaseThatOnlyADeltaKnowsExpiresAfterTheRestore) {
  int64_t revision = 0;
  {
    const Capture capture(source_, url_);
    // On a busy machine the lease may end before the capture has asked for its TTL.
    for (int64_t ttl = 3; revision != source_.revision(); ttl *= 2) {
      const std::string lease = std::to_string(source_.grant(ttl));
      const auto put = source_.try_call("kv/put", {{"key", base64_encode("lock")}, {"lease", lease}});
      if (put) revision = number_at(*put, "/header/revision");
      capture.await_all_changes();
    }
  }
  const Restored restored(build_, url_, {.moment = {.to_revision = revision}});
  EXPECT_EQ(restored.etcd.keys(restored.outcome.served_revision).size(), 1);
  eventually("the lease to expire", [&] { return restored.etcd.keys().empty(); });
}

TEST_P(Captured, ARestoredClusterIsBackedUpAndRestoredAgain) {
  RandomClient first(source_, 1);
  {
    const Capture capture(source_, url_);
    first.write(30);
    capture.await_all_changes();
  }
  const Answer before = first.ask(source_.revision());

  const Restored restored(build_, url_);
  {
    const Capture capture(restored.etcd, url_);
    RandomClient(restored.etcd, 2).write(30);
    capture.await_all_changes();
  }
  const Restored again(build_, url_);
  EXPECT_EQ(again.etcd.keys(), restored.etcd.keys());
  EXPECT_EQ(again.etcd.revision(), restored.etcd.revision() + kBump);
  expect_restores({.moment = {.to_revision = before.revision}}, before);
}

INSTANTIATE_TEST_SUITE_P(, Captured, testing::ValuesIn(etcd_builds()));

}  // namespace
}  // namespace quorate::restore
