#include "api/flags.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "lib/base/format.h"

namespace quorate::api {
namespace {

constexpr int kFirstWithGates = 6;
constexpr std::string_view kExperimental = "experimental-";
constexpr const char* kFeatureGates = "feature-gates";

// A flag that lost its experimental- prefix.
struct Graduate {
  std::string_view name;
  int since = 6;
};

constexpr auto kGraduates = std::to_array<Graduate>({
    {"backend-bbolt-freelist-type", 5},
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

void spell_graduates(Flags& flags, int minor) {
  for (const Graduate& graduate : kGraduates) {
    const std::string plain(graduate.name);
    const std::string prefixed = std::string(kExperimental) + plain;
    if (minor >= graduate.since) {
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

void spell_gates(Flags& flags, int minor) {
  std::vector<std::string> entries = take_gates(flags);
  for (const Gate& gate : kGates) {
    const std::string prefix = std::string(gate.name) + '=';
    const auto entry = std::ranges::find_if(entries, [&](const std::string& text) { return text.starts_with(prefix); });
    if (minor >= kFirstWithGates) {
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

void replace_retired(Flags& flags, int minor) {
  if (minor >= 5) {
    if (take_if(flags, "debug", "true")) flags.try_emplace("log-level", "debug");
    take_if(flags, "debug", "false");
  }
  // Turning off what is gone asks for nothing.
  if (minor >= 6) take_if(flags, "enable-v2", "false");
}

std::set<std::string> settings_in(const Flags& flags) {
  Flags spelled = translate_flags(flags, kFirstWithGates);
  std::set<std::string> settings;
  for (const std::string& entry : take_gates(spelled)) settings.insert(entry.substr(0, entry.find('=')));
  for (const auto& [name, value] : spelled) settings.insert(name);
  return settings;
}

}  // namespace

Flags translate_flags(const Flags& flags, int minor) {
  Flags translated = flags;
  spell_graduates(translated, minor);
  spell_gates(translated, minor);
  replace_retired(translated, minor);
  return translated;
}

bool has_settings_of(const Flags& flags, const Flags::value_type& flag) {
  return std::ranges::includes(settings_in(flags), settings_in({flag}));
}

}  // namespace quorate::api
