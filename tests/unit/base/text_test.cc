#include <gtest/gtest.h>

#include "base/base64.h"
#include "base/format.h"
#include "base/json.h"
#include "base/time.h"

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
    EXPECT_TRUE(parse_duration(text).failed_with("InvalidDuration")) << text;
  }
}

TEST(Time, HonoursZonesAndFractions) {
  EXPECT_EQ(format_time(*parse_time("2026-01-31T14:00:00+02:00")), "2026-01-31T12:00:00Z");
  EXPECT_EQ(*parse_time("1970-01-01T00:00:01.250999Z"), Time(1250ms));
  EXPECT_TRUE(parse_time("2026-01-31T12:00:00").failed_with("InvalidTime"));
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
