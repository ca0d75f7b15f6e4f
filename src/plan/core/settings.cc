#include "plan/core/settings.h"

#include <algorithm>

#include "lib/base/format.h"
#include "plan/core/member.h"

namespace quorate::plan {
namespace {

void add_compaction(std::map<std::string, std::string>& flags, const std::string& history) {
  if (history == "off") return;
  const bool revisions = std::ranges::all_of(history, [](char c) { return c >= '0' && c <= '9'; });
  flags["auto-compaction-mode"] = revisions ? "revision" : "periodic";
  // etcd knows neither days nor weeks.
  const auto period = parse_duration(history);
  flags["auto-compaction-retention"] = revisions || !period ? history : format("{}s", period->count() / 1000);
}

std::string identify(const api::Settings& settings) {
  std::string text = std::to_string(settings.version.minor) + '.' + std::to_string(settings.version.patch);
  for (const std::string* part : {&settings.image, &settings.resources.text, &settings.pod_template.text}) {
    text.append("\n").append(*part);
  }
  for (const auto& [name, value] : settings.flags) text.append("\n").append(name).append("=").append(value);
  if (settings.captures) text.append("\nbackup ").append(join(settings.store_claims));
  if (settings.machine) text.append("\n").append(settings.machine->identity());
  return fingerprint(text);
}

api::Version release_asked_for(const Observation& seen) {
  const api::VersionChoice& choice = seen.spec.version;
  const api::Ledger& ledger = seen.status;
  if (!choice.known()) return ledger.version;
  if (!choice.newest_patch || choice.release.minor != ledger.version.minor) return seen.defaults.newest.of(choice);
  // A patch waits for its turn in the fleet.
  return std::max(ledger.version, ledger.patch_to);
}

bool uses_auth(const Observation& seen) {
  return seen.spec.auth.enabled || seen.status.auth_enabled || !seen.accounts.users.empty() ||
         std::ranges::any_of(seen.members, [](const Member& it) { return it.report && it.report->auth_enabled; });
}

std::optional<std::string> refuse_route(const Observation& seen, const std::vector<api::Version>& route) {
  const api::Version from = seen.status.version;
  const api::Version to = route.back();
  if (seen.status.migration && to.minor != from.minor) {
    return "the minor version stays that of the source until a task retireSource";
  }
  if (const HostTraits& host = policy_for(seen.spec).traits; !host.changes_in_place && to.minor < from.minor) {
    return format("{}, etcd changes its release through new members, and none can join {} with an older minor version",
                  host.where, from.series());
  }
  if (auto refusal = api::refuse_change(from, to)) return refusal;
  if (to.minor < from.minor && to.minor < kFirstToLogHashedPasswords && uses_auth(seen)) {
    return format(
        "etcd {} reads a password that {} has logged as the empty one, so a cluster with auth or users "
        "cannot go back: stay on {}",
        to.series(), from.series(), from.text());
  }
  if (route.size() > 1 && !seen.spec.etcd.image.empty()) {
    return format(
        "the way from {} leads through {}, and spec.etcd.image holds one release: set spec.version and "
        "spec.etcd.image to each in turn, or leave the image out",
        from.text(), describe(route));
  }
  return std::nullopt;
}

std::optional<Problem> refuse_settings(const Observation& seen) {
  const api::ClusterSpec& spec = seen.spec;
  if (!seen.unknown_fields.empty()) {
    return Problem{"InvalidTemplate",
                   format("the spec is not applied, since Kubernetes does not understand its template or resources: {}",
                          seen.unknown_fields)};
  }
  const api::SideTls& tls = spec.tls.client;
  if (spec.etcd.flags.contains("client-cert-allowed-hostname") && tls.mode == api::TlsMode::Managed &&
      !tls.ca_secret_ref) {
    return Problem{"FlagRefused",
                   "the flag client-cert-allowed-hostname would turn away every certificate from Quorate's own CA: "
                   "remove it, or set spec.tls.client.caSecretRef"};
  }
  return refuse_quota(seen);
}

}  // namespace

api::Settings settings_of(const api::ClusterSpec& spec, const api::Ledger& ledger) {
  api::Settings settings;
  settings.version = ledger.version;
  settings.image = spec.etcd.image;
  settings.agent_image = ledger.agent_image;
  settings.captures = spec.backup.has_value();
  policy_for(spec).add_settings(spec, settings);
  const auto mount = [&](const api::StoreRef& store) {
    const std::string claim = store.claim();
    if (!claim.empty() && std::ranges::count(settings.store_claims, claim) == 0) settings.store_claims.push_back(claim);
  };
  if (spec.backup) mount(*spec.backup);
  if (spec.bootstrap.from_backup && !ledger.bootstrapped) mount(*spec.bootstrap.from_backup);
  settings.flags = spec.etcd.flags;
  settings.flags[kQuotaFlag] = std::to_string(spec.quota().bytes);
  add_compaction(settings.flags, spec.etcd.auto_compaction.text);
  return settings;
}

std::string describe(const std::vector<api::Version>& route) {
  std::vector<std::string> stops;
  stops.reserve(route.size());
  for (const api::Version stop : route) stops.push_back(stop.text());
  return join(stops, ", then ");
}

api::Flags flags_that_stay(const api::LastKnownGood& good, const api::Flags& wanted) {
  api::Flags flags = good.spec.etcd.flags;
  std::erase_if(flags, [&](const auto& flag) { return !api::has_settings_of(wanted, flag); });
  return flags;
}

std::optional<api::Settings> last_good_settings(const api::Ledger& ledger) {
  if (!ledger.last_known_good) return std::nullopt;
  api::Settings settings = settings_of(ledger.last_known_good->spec, ledger);
  // A version change that has finished is never taken back.
  settings.image = ledger.image;
  return settings;
}

Target target_of(const Observation& seen, Time now) {
  const api::Ledger& ledger = seen.status;
  Target target;
  target.settings = settings_of(seen.spec, ledger);
  target.settings.flags[kQuotaFlag] = std::to_string(quota_of(seen).bytes);
  target.refusal = refuse_settings(seen);
  const api::Version asked = release_asked_for(seen);
  // A patch is no change of the spec.
  const bool is_patch = seen.spec.version.newest_patch && asked.minor == ledger.version.minor;
  target.settings.version = is_patch ? seen.spec.version.release : asked;
  target.change = identify(target.settings);
  target.settings.version = asked;
  if (!ledger.bootstrapped) return target;

  if (asked != ledger.version) {
    target.route = api::route(ledger.version, asked, seen.defaults.newest);
    if (auto why = refuse_route(seen, target.route))
      target.refusal = Problem{"VersionRefused", "spec.version is not applied: " + *why};
  }
  const auto& rejection = ledger.rejected_change;
  // An upgrade that had to go forward after all may have left nothing to take back.
  if (rejection && rejection->change == target.change && target.settings != last_good_settings(ledger))
    target.rollback = rollback_state(rejection, now);
  if (!target.follows_spec()) {
    // A cluster that has never been whole has no settings to go back to.
    if (refuse_quota(seen) || would_stop_writes(seen, quota_of(seen)))
      target.settings.flags[kQuotaFlag] = std::to_string(quota_meanwhile(seen));
    target.settings = last_good_settings(ledger).value_or(target.settings);
    target.settings.version = ledger.version;
    target.settings.image = ledger.image;
    target.route.clear();
  } else if (target.route.size() > 1) {
    target.settings.version = target.route.front();
    if (ledger.last_known_good) {
      for (const auto& [name, value] : seen.spec.etcd.flags) target.settings.flags.erase(name);
      target.settings.flags.merge(flags_that_stay(*ledger.last_known_good, seen.spec.etcd.flags));
    }
  }
  return target;
}

std::string fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return api::hex_id(hash);
}

}  // namespace quorate::plan
