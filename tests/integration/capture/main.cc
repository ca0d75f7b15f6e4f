#include <gtest/gtest.h>

#include <csignal>

#include "backup/capture/capture.h"
#include "integration/capture/member.h"

// The tests' capturers are further processes of this executable.
int main(int count, char** words) {
  using namespace quorate;
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 2 || arguments[0] != "capture") {
    testing::InitGoogleTest(&count, words);
    return RUN_ALL_TESTS();
  }
  // A limit on the size of files then acts as a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const std::string& folder = arguments[1];
  const capture::Timing timing{
      .heartbeat = test::kHeartbeat, .grace = 1s, .first_retry = 50ms, .longest_backlog = test::kLongestBacklog};
  return capture::run({folder + "/order", folder + "/report", folder + "/etcd.sock:0", folder + "/jwt.pem"}, timing)
             ? 0
             : 1;
}
