#include <gtest/gtest.h>

#include "lib/base/base64.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/time.h"

namespace quorate {
namespace {

TEST(Duration, ReadsItsUsualSpellings) {
  EXPECT_EQ(*parse_duration("1h30m"), 90min);
  EXPECT_EQ(*parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(*parse_duration("7d"), 168h);
  EXPECT_EQ(*parse_duration("250ms"), 250ms);
  EXPECT_EQ(format_duration(25h + 250ms), "1d1h250ms");
}

TEST(Duration, RefusesWhatIsAmbiguousOrTooLong) {
  for (const char* text : {"", "10", "h", "1x", "-1s", "1..2s", "99999999999999w"}) {
    EXPECT_TRUE(parse_duration(text).failed_with(Code::InvalidDuration)) << text;
  }
}

TEST(Time, HonoursZonesAndFractions) {
  EXPECT_EQ(format_time(*parse_time("2026-01-31T14:00:00+02:00")), "2026-01-31T12:00:00Z");
  EXPECT_EQ(*parse_time("1970-01-01T00:00:01.250999Z"), Time(1250ms));
  EXPECT_TRUE(parse_time("2026-01-31T12:00:00").failed_with(Code::InvalidTime));
}

TEST(Time, IsReadOnlyIfItCanBeWrittenAgain) {
  for (const char* text : {"0000-01-01T00:00:00Z", "2028-02-29T00:00:00Z", "9999-12-31T23:59:59.999Z"}) {
    EXPECT_EQ(format_exact_time(*parse_time(text)), text);
  }
  for (const char* text : {"2026-02-29T00:00:00Z", "9999-12-31T23:00:00-02:00", "0000-01-01T00:00:00+01:00"}) {
    EXPECT_TRUE(parse_time(text).failed_with(Code::InvalidTime)) << text;
  }
  EXPECT_FALSE(parse_time(std::string("2026-01-31T12:00:00?") + '\0' + "anything Z"));
}

TEST(Time, ALongTextIsNotQuotedWhole) {
  const std::string text(100'000, 'x');
  EXPECT_LT(parse_time(text).error().message().size(), 200);
  EXPECT_LT(parse_duration(text).error().message().size(), 200);
}

TEST(File, ThatNeverEndsIsRefused) {
  EXPECT_EQ(read_file("/dev/zero").error().message(), "read /dev/zero: it is larger than 64 MiB");
}

TEST(Json, IsNestedOnlySoDeep) {
  const auto nested = [](size_t depth) { return json::parse(std::string(depth, '[') + std::string(depth, ']')); };
  EXPECT_TRUE(nested(200));
  EXPECT_EQ(nested(201).error().cause, "it is nested more than 200 deep");
}

TEST(Base64, RoundTripsAndRefusesOtherText) {
  for (const char* bytes : {"", "a", "ab", "abc", "abcd\xff"}) EXPECT_EQ(*base64_decode(base64_encode(bytes)), bytes);
  EXPECT_EQ(*base64_decode("YW\r\nI=\n"), "ab");
  EXPECT_FALSE(base64_decode("a*b="));
}

TEST(Shorten, NeverSplitsACharacter) { EXPECT_EQ(shorten("aééé", 5), "a..."); }

TEST(Json, CanonicalTextIgnoresKeyOrder) {
  EXPECT_EQ(json::canonical(*json::parse(R"({"b": [1, {"d": 1, "c": 2}], "a": null})")),
            R"({"a":null,"b":[1,{"c":2,"d":1}]})");
}

}  // namespace
}  // namespace quorate
