#include "api/version.h"

#include <gmock/gmock.h>

#include "api/advisories.h"
#include "lib/base/files.h"
#include "lib/base/format.h"

namespace quorate::api {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(VersionChoice, IsAReleaseOrAMinorVersion) {
  EXPECT_EQ(parse_choice("v3.6.0"), (VersionChoice{{6, 0}, false}));
  EXPECT_EQ(parse_choice("3.6"), (VersionChoice{{6, 0}, true}));
  EXPECT_EQ(parse_choice("3.6").text(), "3.6");
  EXPECT_EQ(parse_choice("3.x"), VersionChoice());
}

TEST(Route, StopsAtEachMinorVersionAndBelowEachFloor) {
  NewestReleases newest;
  newest.set({5, 40});
  newest.set({6, 20});
  EXPECT_THAT(route({4, 23}, {7, 1}, newest), ElementsAre(Version{5, 40}, Version{6, 20}, Version{7, 1}));
  EXPECT_THAT(route({5, 31}, {6, 2}, newest), ElementsAre(Version{5, 40}, Version{6, 2}));
  EXPECT_THAT(route({5, 32}, {7, 1}, newest), ElementsAre(Version{6, 20}, Version{7, 1}));
  EXPECT_THAT(route({6, 11}, {7, 1}, newest), ElementsAre(Version{7, 1}));
  EXPECT_THAT(route({4, 0}, {5, 1}, newest), ElementsAre(Version{5, 1}));
  EXPECT_THAT(route({6, 2}, {5, 1}, newest), ElementsAre(Version{5, 1}));
  newest.set({6, 3});
  EXPECT_THAT(route({6, 2}, {7, 1}, newest), ElementsAre(Version{6, 11}, Version{7, 1}));
}

TEST(Route, ARefusalNamesTheWayForward) {
  EXPECT_EQ(refuse_change({5, 3}, {5, 1}), std::nullopt);
  EXPECT_EQ(refuse_change({4, 23}, {7, 0}), std::nullopt);
  EXPECT_EQ(refuse_change({5, 0}, {4, 32}), std::nullopt);
  EXPECT_TRUE(refuse_change({7, 0}, {5, 32}).value_or("").ends_with("go from 3.7.0 to 3.6 first"));
  EXPECT_TRUE(refuse_change({5, 0}, {4, 31}).value_or("").ends_with("choose 3.4.32 or later, or stay on 3.5.0"));
}

TEST(Advisories, AreToldUpToTheReleaseThatFixesThem) {
  EXPECT_EQ(advisories_for({5, 2}).at(0), "etcd 3.5.2 can lose committed writes when it is killed; 3.5.3 fixes that");
  for (const Version last : {Version{5, 32}, Version{6, 13}, Version{7, 0}}) {
    EXPECT_THAT(advisories_for(last), ElementsAre(HasSubstr("GHSA-xg4h-6gfc-h4m8"), HasSubstr("TLS handshakes")));
    EXPECT_THAT(advisories_for({last.minor, last.patch + 1}), IsEmpty());
  }
  EXPECT_THAT(advisories_for({6, 10}), ElementsAre(HasSubstr("nested transaction"), testing::_, testing::_));
  EXPECT_THAT(advisories_for({6, 8}).at(0), HasSubstr("stale data; 3.6.9"));
  EXPECT_THAT(advisories_for({4, 45}),
              ElementsAre(HasSubstr("no 3.4 will fix"), testing::_, HasSubstr("end of its life")));
  EXPECT_THAT(advisories_for({}), IsEmpty());
}

TEST(NewestReleases, AreTheChartsAndThoseThatTheTestsRun) {
  const NewestReleases newest;
  const std::string values = *read_file("deploy/chart/values.yaml");
  EXPECT_THAT(values, HasSubstr(format("defaultVersion: {}\n", kDefaultVersion.text())));
  EXPECT_THAT(values, HasSubstr(format("newestReleases: [{}, {}, {}, {}]", newest.of(4).text(), newest.of(5).text(),
                                       newest.of(6).text(), newest.of(7).text())));
  EXPECT_EQ(newest.of(kDefaultVersion.minor), kDefaultVersion);
  for (int minor = 5; minor <= kNewestMinor; ++minor) {
    EXPECT_THAT(*read_file(format("tests/etcd/3.{}/go.mod", minor)),
                HasSubstr(format("etcd/server/v3 v{}", newest.of(minor).text())));
    EXPECT_THAT(advisories_for(newest.of(minor)), IsEmpty());
  }
}

}  // namespace
}  // namespace quorate::api
