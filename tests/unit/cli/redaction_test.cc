#include "cli/redaction.h"

#include <gmock/gmock.h>

namespace quorate::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Redaction, EtcdsTraceKeepsItsDurationAndLosesItsKeys) {
  const std::string line = redact_log_line(
      R"({"level":"info","caller":"traceutil/trace.go:172","msg":"trace[7] range","duration":"120ms",)"
      R"("detail":"{range_begin:/secrets/bank; range_end:; response_count:1; }","steps":["/secrets/bank"],)"
      R"("request":"key:\"/secrets/bank\"","a-field-of-a-later-release":"/secrets/bank"})");
  EXPECT_THAT(line, Not(HasSubstr("bank")));
  EXPECT_THAT(line, HasSubstr("trace[7] range"));
  EXPECT_THAT(line, HasSubstr("120ms"));
}

TEST(Redaction, ALineThatIsNoJsonEndsAtItsFirstQuote) {
  EXPECT_THAT(redact_log_line(R"(W | etcdserver: read-only range request "key:\"/secrets/bank\"" took too long)"),
              testing::AllOf(HasSubstr("range request"), Not(HasSubstr("bank"))));
  EXPECT_THAT(redact_log_line(R"({"level":"warn","detail":"{range_begin:/secrets/bank)"), Not(HasSubstr("bank")));
}

}  // namespace
}  // namespace quorate::cli
