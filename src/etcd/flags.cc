#include "etcd/flags.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/format.h"

namespace quorate::etcd {
namespace {

constexpr Series kSeries35{3, 5};
constexpr Series kSeries36{3, 6};
constexpr std::string_view kExperimental = "experimental-";
constexpr const char* kFeatureGates = "feature-gates";

// A flag that lost its experimental- prefix.
struct Graduate {
  std::string_view name;
  Series since = kSeries36;
};

constexpr auto kGraduates = std::to_array<Graduate>({
    {"backend-bbolt-freelist-type", kSeries35},
    {"bootstrap-defrag-threshold-megabytes"},
    {"compact-hash-check-time"},
    {"compaction-batch-limit"},
    {"compaction-sleep-interval"},
    {"corrupt-check-time"},
    {"distributed-tracing-address"},
    {"distributed-tracing-instance-id"},
    {"distributed-tracing-sampling-rate"},
    {"distributed-tracing-service-name"},
    {"downgrade-check-time"},
    {"enable-distributed-tracing"},
    {"memory-mlock"},
    {"peer-skip-client-san-verification"},
    {"snapshot-catchup-entries"},
    {"warning-apply-duration"},
    {"warning-unary-request-duration"},
    {"watch-progress-notify-interval"},
});

// A flag that became a feature gate in 3.6.
struct Gate {
  std::string_view flag;
  std::string_view name;
};

constexpr auto kGates = std::to_array<Gate>({
    {"experimental-compact-hash-check-enabled", "CompactHashCheck"},
    {"experimental-enable-lease-checkpoint", "LeaseCheckpoint"},
    {"experimental-enable-lease-checkpoint-persist", "LeaseCheckpointPersist"},
    {"experimental-initial-corrupt-check", "InitialCorruptCheck"},
    {"experimental-stop-grpc-service-on-defrag", "StopGRPCServiceOnDefrag"},
    {"experimental-txn-mode-write-with-shared-buffer", "TxnModeWriteWithSharedBuffer"},
});

void rename(Flags& flags, const std::string& from, const std::string& to) {
  if (auto entry = flags.extract(from)) flags.try_emplace(to, std::move(entry.mapped()));
}

void spell_graduates(Flags& flags, Series series) {
  for (const Graduate& graduate : kGraduates) {
    const std::string plain(graduate.name);
    const std::string prefixed = std::string(kExperimental) + plain;
    if (series >= graduate.since) {
      rename(flags, prefixed, plain);
    } else {
      rename(flags, plain, prefixed);
    }
  }
}

// Takes the entries, each Name=value, out of --feature-gates.
std::vector<std::string> take_gates(Flags& flags) {
  std::vector<std::string> entries;
  const auto flag = flags.extract(kFeatureGates);
  if (!flag) return entries;
  std::string entry;
  for (const char letter : flag.mapped() + ',') {
    if (letter != ',' && letter != ' ') entry += letter;
    if (letter == ',' && !entry.empty()) entries.push_back(std::exchange(entry, {}));
  }
  return entries;
}

void spell_gates(Flags& flags, Series series) {
  std::vector<std::string> entries = take_gates(flags);
  for (const Gate& gate : kGates) {
    const std::string prefix = std::string(gate.name) + '=';
    const auto entry = std::ranges::find_if(entries, [&](const std::string& text) { return text.starts_with(prefix); });
    if (series >= kSeries36) {
      const auto flag = flags.extract(std::string(gate.flag));
      if (flag && entry == entries.end()) entries.push_back(prefix + flag.mapped());
    } else if (entry != entries.end()) {
      flags.try_emplace(std::string(gate.flag), entry->substr(prefix.size()));
      entries.erase(entry);
    }
  }
  if (!entries.empty()) flags[kFeatureGates] = join(entries, ",");
}

bool take_if(Flags& flags, const std::string& name, std::string_view value) {
  const auto flag = flags.find(name);
  if (flag == flags.end() || flag->second != value) return false;
  flags.erase(flag);
  return true;
}

void replace_retired(Flags& flags, Series series) {
  if (series >= kSeries35) {
    if (take_if(flags, "debug", "true")) flags.try_emplace("log-level", "debug");
    take_if(flags, "debug", "false");
  }
  // Turning off what is gone asks for nothing.
  if (series >= kSeries36) take_if(flags, "enable-v2", "false");
}

}  // namespace

Flags translate_flags(const Flags& flags, Series series) {
  Flags translated = flags;
  spell_graduates(translated, series);
  spell_gates(translated, series);
  replace_retired(translated, series);
  return translated;
}

}  // namespace quorate::etcd
