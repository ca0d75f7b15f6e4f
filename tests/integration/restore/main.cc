#include <gtest/gtest.h>

#include <iostream>

#include "backup/capture/capture.h"
#include "backup/restore/restore.h"

// A capture, and a restore that is to be killed, are further processes of this executable.
int main(int count, char** words) {
  using namespace quorate;
  const std::vector<std::string> arguments(words + 1, words + count);
  Status outcome;
  if (arguments.size() == 3 && arguments[0] == "capture") {
    outcome = capture::run(
        {.order_file = arguments[1] + "/order", .report_file = arguments[1] + "/report", .etcd_socket = arguments[2]});
  } else if (arguments.size() == 4 && arguments[0] == "restore") {
    outcome = restore::restore({.url = arguments[1]}, {}, {.tools = arguments[2]}, arguments[3]);
  } else {
    testing::InitGoogleTest(&count, words);
    return RUN_ALL_TESTS();
  }
  if (!outcome) std::cerr << outcome.error().message() << '\n';
  return outcome ? 0 : 1;
}
