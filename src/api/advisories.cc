#include "api/advisories.h"

#include <array>

#include "lib/base/format.h"

namespace quorate::api {
namespace {

constexpr int kEndOfLife = 4;
constexpr int kNever = 0;  // as a patch: no release of that minor version has the fix

struct Advisory {
  std::string_view effect;
  std::array<Version, 4> fixed_in;  // a minor version that is not listed does not have the fault
};

// From etcd's changelogs and security advisories.
constexpr auto kAdvisories = std::to_array<Advisory>({
    {"can lose committed writes when it is killed", {{{5, 3}}}},
    {"can corrupt a member that is defragmented while it receives a snapshot", {{{4, 38}, {5, 23}, {6, 5}}}},
    {"can answer a linearizable read with stale data", {{{4, 42}, {5, 28}, {6, 9}}}},
    {"can drop watch events around a compaction", {{{4, 36}, {5, 18}}}},
    {"can bring removed members back in an upgrade to 3.6", {{{5, 26}}}},
    {"skips its auth checks in several calls (CVE-2026-33413, CVE-2026-33343)", {{{4, 42}, {5, 28}, {6, 9}}}},
    {"lets a put in a nested transaction bypass RBAC", {{{4, 44}, {5, 30}, {6, 11}}}},
    {"lets a user who may read one key watch every later key (GHSA-xg4h-6gfc-h4m8)",
     {{{4, kNever}, {5, 33}, {6, 14}, {7, 1}}}},
    {"lets unfinished TLS handshakes use up its memory (GHSA-6vch-q96h-7gc3)",
     {{{4, kNever}, {5, 33}, {6, 14}, {7, 1}}}},
});

}  // namespace

std::vector<std::string> advisories_for(Version version) {
  std::vector<std::string> found;
  for (const Advisory& advisory : kAdvisories) {
    for (const Version fix : advisory.fixed_in) {
      if (!version.known() || fix.minor != version.minor) continue;
      if (fix.patch == kNever) {
        found.push_back(format("etcd {} {}; no {} will fix that", version.text(), advisory.effect, fix.series()));
      } else if (version < fix) {
        found.push_back(format("etcd {} {}; {} fixes that", version.text(), advisory.effect, fix.text()));
      }
    }
  }
  if (version.minor == kEndOfLife) {
    found.push_back(format("etcd {} has reached the end of its life, and gets no more fixes", version.series()));
  }
  return found;
}

}  // namespace quorate::api
