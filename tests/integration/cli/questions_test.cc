#include <random>

#include "integration/cli/matchers.h"
#include "lib/base/base64.h"
#include "lib/base/json.h"
#include "lib/base/printable.h"
#include "support/backed_up_etcd.h"

// top, get, history and diff, with real etcd as the judge.
namespace quorate::cli {
namespace {

using namespace test::backed_up;
using namespace std::string_literals;

class Questions : public testing::Test {
 protected:
  void SetUp() override {
    etcd_.start();
    backup_.emplace(etcd_).full();
  }

  Ending ask(std::vector<std::string> words, int columns = 0) const {
    words.insert(words.begin() + (words.front() == "backups" ? 2 : 1), backup_->folder.path());
    return run_program(words, {.columns = columns});
  }
  json::value answer(std::vector<std::string> words) const {
    words.insert(words.end(), {"-o", "json"});
    const Ending ending = ask(words);
    if (ending.code != 0) throw std::runtime_error(ending.err);
    return must(json::parse(ending.out));
  }
  static std::string key_in(const json::value& entry) { return from_printable(json::text(entry, "/key")); }
  static std::string value_in(const json::value& entry) {
    return json::text(entry, "/value") + must(base64_decode(json::text(entry, "/valueBase64")));
  }

  // Transactions of puts and deletions over few keys, with fulls and deltas between them.
  void write_at_random(std::mt19937& random, int rounds) {
    const std::vector<std::string> stems{"/a/", "/a/b/", "/日本/", "/\0\xff\x1b\\"s};
    must(etcd_.client.grant_lease(7, 600, kPatience));
    for (int round = 0; round < rounds; ++round) {
      std::map<std::string, etcd::Write> writes;
      for (unsigned count = 1 + random() % 4; count > 0; --count) {
        const std::string key = stems[random() % stems.size()] + std::to_string(random() % 4);
        writes[key] = {key};
        if (random() % 4 > 0)
          writes[key] = {key, std::string(random() % 3, "x\xff"[random() % 2]), random() % 5 == 0 ? 7 : 0};
      }
      std::vector<etcd::Write> batch{{"/round", std::to_string(round)}};
      for (auto& [key, write] : writes) batch.push_back(std::move(write));
      etcd_.apply(batch);
      if (random() % 12 == 0) backup_->full();
      if (random() % 5 == 0 || round == rounds - 1) backup_->delta();
    }
    backup_->beat();
  }

  void expect_get_like_etcd(int64_t revision) const {
    Keys got;
    const json::value entries = answer({"get", "/", "--prefix", "--at-revision", std::to_string(revision)});
    for (const json::value& it : entries.as_array()) {
      got.push_back({key_in(it), value_in(it), json::integer(it, "/createRevision"), json::integer(it, "/modRevision"),
                     json::integer(it, "/version"), json::text(it, "/lease") == "7" ? 7 : 0});
    }
    EXPECT_EQ(got, etcd_.keys(revision)) << "at revision " << revision;
  }

  void expect_diff_like_etcd(int64_t from, int64_t to) const {
    using Sides = std::map<std::string, std::array<std::string, 2>>;
    Sides expected;
    for (const int side : {0, 1}) {
      for (const etcd::KeyValue& it : etcd_.keys(side == 0 ? from : to))
        expected[it.key].at(side) = format("{} {}", it.lease == 7, it.value);
    }
    std::erase_if(expected, [](const auto& it) { return it.second[0] == it.second[1]; });
    Sides got;
    const json::value entries =
        answer({"diff", "--values", "--from-revision", std::to_string(from), "--to-revision", std::to_string(to)});
    for (const json::value& it : entries.as_array()) {
      for (const int side : {0, 1}) {
        const json::value& version = json::at(it, side == 0 ? "/before" : "/after");
        if (!version.is_null())
          got[key_in(it)].at(side) = format("{} {}", json::text(version, "/lease") == "7", value_in(version));
      }
    }
    EXPECT_EQ(got, expected) << "from revision " << from << " to " << to;
  }

  Etcd etcd_;
  std::optional<Backup> backup_;
};

TEST_F(Questions, GetDiffAndTopEqualEtcdAtAnyRevisionOfARandomHistory) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE(format("seed {}", seed));
  std::mt19937 random(seed);
  write_at_random(random, 80);
  const auto any_revision = [&] { return 2 + static_cast<int64_t>(random() % 80); };
  for (int count = 0; count < 25; ++count) {
    const int64_t revision = any_revision();
    expect_get_like_etcd(revision);
    expect_diff_like_etcd(revision, any_revision());
    int64_t bytes = 0;
    for (const etcd::KeyValue& it : etcd_.keys(revision)) bytes += std::ssize(it.key + it.value);
    const json::value usage = answer({"top", "--at-time", format_time(Backup::time_of(revision)), "--since", "10m"});
    for (const json::value& group : json::items(usage, "/prefixes")) bytes -= json::integer(group, "/bytes");
    EXPECT_EQ(json::integer(usage, "/total/keys"), etcd_.keys(revision).size());
    EXPECT_EQ(bytes, 0);
  }
}

TEST_F(Questions, HistorySinceAnyTimeIsTheEndOfTheWholeHistory) {
  std::mt19937 random(std::random_device{}());
  write_at_random(random, 130);
  const json::array whole = answer({"history", "/round"}).as_array();
  ASSERT_EQ(whole.size(), 130);
  for (int64_t revision = 2; revision <= 131; revision += 3) {
    const Ending recent = ask({"history", "/round", "--since", format_time(Backup::time_of(revision)), "-o", "json"});
    EXPECT_EQ(must(json::parse(recent.out)), json::array(whole.begin() + revision - 2, whole.end())) << revision;
    EXPECT_THAT(recent.err, Not(HasSubstr("Warning")));
  }
}

TEST_F(Questions, TopNamesANoisyPrefixFirstAmongThousandsAndFitsATerminal) {
  for (int first = 0; first < 3000; first += 100) {
    std::vector<etcd::Write> writes;
    writes.reserve(100);
    for (int at = first; at < first + 100; ++at)
      writes.push_back({format("/registry/configmaps/tenant-{}/settings", at), std::string(500, 'x')});
    etcd_.apply(writes);
  }
  must(etcd_.client.grant_lease(0x2a, 3600, kPatience));
  const std::string loud = "/registry/events/a-namespace-with-a-very-long-name/";
  for (int count = 0; count < 20; ++count)
    etcd_.apply({{loud + "hot", "1"}, {loud + std::to_string(count), std::string(3000, 'x'), 0x2a}});
  backup_->delta();
  backup_->beat();

  const json::value usage = answer({"top", "--since", "20m"});
  EXPECT_EQ(json::text(usage, "/prefixes/0/prefix"), loud);
  EXPECT_EQ(json::integer(usage, "/prefixes/0/writes"), 40);
  EXPECT_EQ(json::integer(usage, "/prefixes/0/deadRevisions"), 19);
  EXPECT_EQ(json::integer(usage, "/prefixes/0/growth"), json::integer(usage, "/prefixes/0/bytes"));
  EXPECT_EQ(json::text(usage, "/prefixes/1/prefix"), "/registry/configmaps/");
  EXPECT_EQ(json::integer(usage, "/prefixes/1/keys"), 3000);
  EXPECT_EQ(json::at(usage, "/hottest/0"), (json::object{{"writes", 20}, {"key", loud + "hot"}}));
  EXPECT_EQ(json::integer(usage, "/leases/fullest/0/keys"), 20);
  EXPECT_EQ(json::integer(usage, "/leases/fullest/0/ttl"), 3600);

  const Ending screen = ask({"top"}, 80);
  EXPECT_THAT(screen, Prints(loud));
  std::istringstream lines(screen.out.substr(screen.out.rfind("\x1b[K") + 3));
  for (std::string line; std::getline(lines, line);) EXPECT_LE(width_of(line), 80) << line;
}

TEST_F(Questions, WhatDoesNotExistIsNamedWithTheNearest) {
  etcd_.apply({{"/app/settings", "1"}, {"/app/sessions/1", "1"}, {"/b", "1"}, {"/gone", "1"}});
  etcd_.remove("/gone");
  backup_->delta();
  backup_->beat();
  EXPECT_THAT(ask({"get", "/app/setings"}), Fails(4, "the nearest is /app/settings"));
  EXPECT_THAT(ask({"history", "app/settings"}), Fails(4, "the nearest is /app/settings"));
  EXPECT_THAT(ask({"get", "/apps/sessions/", "--prefix"}), Fails(4, "the nearest is /app/sessions/"));
  EXPECT_THAT(ask({"top", "--prefix", "/ap/"}), Fails(4, "the nearest is /app/"));
  EXPECT_THAT(ask({"diff", "--from-revision", "1", "--prefix", "app/"}), Fails(4, "the nearest is /app/"));
  EXPECT_THAT(ask({"get", "/gone"}), Fails(4, "deleted at revision 3; the nearest that has it is revision 2"));
  EXPECT_THAT(ask({"get", "/b", "--at-revision", "99"}), Fails(4, "The nearest is revision 3"));
  EXPECT_THAT(ask({"top", "--at-time", "2020-01-01T00:00:00Z"}), Fails(4, "The nearest is 2026-01-31T12:01:00Z"));
  EXPECT_THAT(ask({"get", "/b", "--epoch", "4"}), Fails(4, "no epoch 4; the nearest is 1"));
}

TEST_F(Questions, ADamagedDeltaIsNeverPassedOver) {
  etcd_.put("/a", "1");
  backup_->delta();
  etcd_.put("/a", "2");
  const std::string damaged = backup_->delta();
  etcd_.put("/b", "1");
  backup_->delta();
  cut_short(damaged);
  EXPECT_THAT(ask({"get", "/a"}), Fails(6, "the nearest before it that can be reached is 2"));
  EXPECT_THAT(ask({"diff", "--from-revision", "2"}), Fails(6, "the nearest before it"));
  EXPECT_THAT(ask({"history", "/a"}).err, HasSubstr("no readable delta holds revisions 3 to 3"));
  EXPECT_THAT(ask({"get", "/a", "--at-revision", "2", "--raw"}), Prints("1"));
}

TEST_F(Questions, ValuesAreShownAsWhatTheyAreAndSecretsOnlyOnRequest) {
  const std::string secret = "k8s\0\n\x0c\n\x02v1\x12\x06Secret\x12\x15\n\n\n\x02pw\x1a\x04shop\x12\x07hunter2"s;
  etcd_.apply({{"/json", R"({"a":{"b":[1]},"c":"\u001b[2J"})"},
               {"/elsewhere/pw", secret},
               {"/sealed", "k8s:enc:aescbc:v1:key1:\xff\xfe"},
               {"/text", "héllo\x1b[2J"},
               {"/bytes", "\xff\x00"s}});
  etcd_.put("/json", R"({"a":{"b":[2]},"c":"\u001b[2J"})");
  backup_->delta();
  const Ending all = ask({"get", "/", "--prefix"});
  for (const char* part : {"a:\n  b:\n", "kind: Secret\nmetadata:\n  name: pw\n  namespace: shop\n",
                           "encrypted at rest by aescbc:v1:key1", "héllo\\x1b[2J"})
    EXPECT_THAT(all, Prints(part));
  EXPECT_THAT(all.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(ask({"history", "/json", "--values"}).out, testing::ContainsRegex("\n- +- 1\n\\+ +- 2\n"));

  EXPECT_EQ(json::at(answer({"get", "/elsewhere/pw"}), "/0/hidden"), true);
  EXPECT_EQ(value_in(json::at(answer({"history", "/elsewhere/pw", "--values"}), "/0")), "");
  EXPECT_THAT(ask({"get", "/elsewhere/pw", "--raw"}), Fails(3, "--show-secrets"));
  EXPECT_EQ(ask({"get", "/elsewhere/pw", "--raw", "--show-secrets"}).out, secret);
  EXPECT_EQ(ask({"get", "/bytes", "--raw"}).out, "\xff\x00"s);
  EXPECT_THAT(ask({"get", "/text", "--raw"}, 80), Fails(3, "a file or a pipe"));
}

TEST_F(Questions, ASnapshotFileAnswersForTheRevisionsThatItHolds) {
  etcd_.put("/a/x", "1");
  etcd_.put("/a/x", "22");
  const std::string file = backup_->folder / "snapshot.db";
  etcd_.etcdctl({"snapshot", "save", file});
  EXPECT_EQ(run_program({"get", file, "/a/x", "--at-revision", "2", "--raw"}).out, "1");
  EXPECT_THAT(run_program({"diff", file, "--from-revision", "2"}), Prints("changed  /a/x"));
  EXPECT_THAT(run_program({"history", file, "/a/x"}).out, testing::ContainsRegex("2 .*create.*\n3 .*update"));
  EXPECT_THAT(run_program({"top", file}), Prints("6B in 1 key, and 5B in 1 dead revision"));
  EXPECT_THAT(run_program({"top", file, "--at-time", "1h"}), Fails(4, "a snapshot has no times"));
}

// The sizes run out in the snapshot, in the data directory, and in etcd's log.
TEST_F(Questions, AFullScratchDiskIsNeverTakenForADamagedBackup) {
  for (int count = 0; count < 8; ++count) etcd_.put(std::to_string(count), std::string(1 << 20, 'x'));
  backup_->full();
  const maintenance::ScratchFolder scratch = new_folder();
  for (const char* size : {"4m", "12m", "20m", "60m", "90m"}) {
    const Ending ending =
        run_program({"--map-root-user", "--mount", "sh", "-c",
                     R"(mount -t tmpfs -o size=$0 none $1 && exec $2 backups verify $3 --scratch-dir $1)", size,
                     scratch.path(), QUORATE_EXECUTABLE, backup_->folder.path()},
                    {.executable = "/usr/bin/unshare"});
    // This holds one WAL file. etcd allocates the next in the background, and may have answered by then.
    if (ending.code == 0 && std::string_view(size) == "90m") continue;
    EXPECT_EQ(ending.code, 1) << size << ": " << ending;
    EXPECT_THAT(ending.err, testing::ContainsRegex("is full|No space left|are free")) << size;
  }
}

}  // namespace
}  // namespace quorate::cli
