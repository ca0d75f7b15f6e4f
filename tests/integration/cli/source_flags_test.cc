#include "cli/source_flags.h"

#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "integration/cli/program.h"
#include "support/lab_programs.h"

namespace quorate::cli {
namespace {

TEST(SourceFlags, AMigrationKnowsEveryFlagOfEveryRelease) {
  for (const char* build : test::kEachMinor) {
    const Ending help = run_program({"--help"}, {.executable = test::etcd_path(build)});
    const std::string text = help.out + help.err;
    int flags = 0;
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      if (line.substr(0, 4) != "  --") continue;
      const std::string flag(line.substr(4, line.find(' ', 4) - 4));
      EXPECT_NE(fate_of(flag), FlagFate::NoFlag) << flag << " of " << build;
      ++flags;
    }
    EXPECT_GT(flags, 50) << build;
  }
}

}  // namespace
}  // namespace quorate::cli
