#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "integration/restore/etcd.h"
#include "support/lab_programs.h"

namespace quorate::restore {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

class DataDirectory : public testing::Test {
 protected:
  Status run(const std::string& tools, const Options& options = {}) const {
    return restore({.url = url_}, options, {.tools = tools}, directory_);
  }

  void fake_etcdutl(const std::string& script) const {
    write(tools_ / "etcdutl", "#!/bin/sh\n" + script + "\n");
    fs::permissions(tools_ / "etcdutl", fs::perms::owner_all);
  }
  void fake_endless_etcdutl() const { fake_etcdutl(format("mkdir data; touch {}; exec sleep 600", tools_ / "began")); }
  void await_etcdutl() const {
    eventually("etcdutl to begin", [&] { return fs::remove(tools_ / "began"); });
  }

  const std::string url_ = fs::absolute("tests/data/druid-backups/gzip");
  const std::string build_ = test::etcd_folder();
  const Folder tools_;
  const Folder parent_;
  const std::string directory_ = parent_ / "data";
};

TEST_F(DataDirectory, MayBeAVolumeThatHoldsOnlyLostAndFound) {
  fs::create_directories(directory_ + "/lost+found");
  must(run(build_));
  EXPECT_THAT(names_in(parent_.path()), ElementsAre("data"));
  EXPECT_THAT(names_in(directory_), UnorderedElementsAre("lost+found", "member"));
  EXPECT_FALSE(Etcd(build_, directory_).keys().empty());
}

TEST_F(DataDirectory, IsNeverWrittenOverWhatIsThere) {
  write(directory_, "a file");
  EXPECT_THAT(told(run(build_)), AllOf(StartsWith("RestoreFailed"), HasSubstr("Not a directory")));
  fs::remove(directory_);
  write(directory_ + "/precious", "");
  EXPECT_THAT(told(run(build_)), AllOf(StartsWith("RestoreFailed"), HasSubstr("it holds precious")));
  EXPECT_THAT(names_in(directory_), ElementsAre("precious"));
}

TEST_F(DataDirectory, HasTheMemberThatWasAskedFor) {
  must(build_snapshot({.url = url_}, {}, tools_ / "snapshot.db"));
  must(make_data_directory(tools_ / "snapshot.db", {"first", "http://127.0.0.9:2380", "token", build_},
                           directory_ + "/"));
  EXPECT_EQ(json::text(Etcd(build_, directory_).call("cluster/member/list"), "/members/0/peerURLs/0"),
            "http://127.0.0.9:2380");
}

TEST_F(DataDirectory, AFailureLeavesNothingAndTellsTheToolsError) {
  fake_etcdutl("mkdir data; echo 'Error: no good'; echo usage; exit 3");
  EXPECT_THAT(told(run(tools_.path())), AllOf(StartsWith("RestoreFailed"), HasSubstr("status 3: Error: no good")));
  fake_etcdutl("echo usage");
  EXPECT_THAT(told(run(tools_.path())), HasSubstr("it made no data directory"));
  EXPECT_THAT(told(run(build_, {.moment = {.to_revision = 9999}})), StartsWith("OutsideWindow"));
  EXPECT_THAT(names_in(parent_.path()), IsEmpty());
}

TEST_F(DataDirectory, AnEtcdctlThatCannotRestoreIsNamedBeforeTheLongPart) {
  fs::create_symlink(test::etcd_folder("3.6") / "etcdctl", tools_ / "etcdctl");
  const Options options{.progress = [](std::string_view stage, int64_t, int64_t) { ADD_FAILURE() << stage; }};
  EXPECT_THAT(told(run(tools_.path(), options)), HasSubstr("find etcdutl: neither it nor an etcdctl older than 3.6"));
}

TEST_F(DataDirectory, ADiskThatTakesNoMoreLeavesNothing) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{20'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const Status outcome = run(build_);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(told(outcome), AllOf(StartsWith("FileError"), HasSubstr("File too large")));
  EXPECT_THAT(names_in(parent_.path()), IsEmpty());
}

TEST_F(DataDirectory, AStopEndsTheToolAndLeavesNothing) {
  fake_endless_etcdutl();
  std::stop_source stop;
  const std::jthread stopper([&] {
    await_etcdutl();
    stop.request_stop();
  });
  EXPECT_THAT(told(run(tools_.path(), {.stop = stop.get_token()})), StartsWith("Cancelled"));
  EXPECT_THAT(names_in(parent_.path()), IsEmpty());
}

TEST_F(DataDirectory, ARestoreKeepsOthersOutAndTheNextClearsUpIfItIsKilled) {
  fake_endless_etcdutl();
  for (const bool exists : {false, true}) {
    fs::remove_all(directory_);
    if (exists) fs::create_directory(directory_);
    const auto process =
        must(Process::start({fs::read_symlink("/proc/self/exe"), "restore", url_, tools_.path(), directory_}, "/",
                            [](std::string_view) {}));
    await_etcdutl();
    EXPECT_THAT(told(run(build_)), HasSubstr("another restore is writing it"));
    process->kill();
    EXPECT_EQ(fs::exists(directory_), exists);
    EXPECT_FALSE(fs::exists(directory_ + "/member"));

    must(run(build_));
    EXPECT_THAT(names_in(parent_.path()), ElementsAre("data"));
    EXPECT_THAT(names_in(directory_), ElementsAre("member"));
  }
}

}  // namespace
}  // namespace quorate::restore
