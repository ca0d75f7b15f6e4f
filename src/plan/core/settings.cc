#include "plan/core/settings.h"

#include <algorithm>
#include <charconv>

#include "lib/base/format.h"
#include "plan/core/member.h"

namespace quorate::plan {
namespace {

constexpr const char* kQuotaFlag = "quota-backend-bytes";

void add_compaction(std::map<std::string, std::string>& flags, const std::string& history) {
  if (history == "off") return;
  const bool revisions = std::ranges::all_of(history, [](char c) { return c >= '0' && c <= '9'; });
  flags["auto-compaction-mode"] = revisions ? "revision" : "periodic";
  // etcd knows neither days nor weeks.
  const auto period = parse_duration(history);
  flags["auto-compaction-retention"] = revisions || !period ? history : format("{}s", period->count() / 1000);
}

api::Settings settings_of(const api::ClusterSpec& spec, const api::Ledger& ledger) {
  api::Settings settings;
  settings.version = ledger.version;
  settings.image = spec.etcd.image;
  settings.agent_image = ledger.agent_image;
  const auto take_from = [&](const auto& host) {
    settings.resources = host.resources;
    settings.pod_template = host.pod_template;
  };
  take_from(spec.hosts.pods);
  if (spec.hosts.nodes) take_from(*spec.hosts.nodes);
  if (spec.hosts.machines) {
    take_from(*spec.hosts.machines);
    settings.machine = static_cast<const api::MachineRecipe&>(*spec.hosts.machines);
  }
  // A Machine cannot be given the container later.
  settings.captures = spec.backup || spec.hosts.machines;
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
  if (seen.spec.hosts.machines && to.minor < from.minor) {
    return format(
        "on machines, etcd changes its release through new members, and none can join {} with an older "
        "minor version",
        from.series());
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

int64_t largest_database(const Observation& seen) {
  int64_t largest = 0;
  for (const Member& member : seen.members) {
    const bool tells = member.report && member.report->db_size > 0;
    if (!is_retired(member)) largest = std::max(largest, tells ? member.report->db_size : member.status.db_size);
  }
  return largest;
}

// Until the cluster has been healthy, only its members tell.
int64_t earlier_quota(const Observation& seen) {
  if (const auto& good = seen.status.last_known_good) return good->spec.quota().bytes;
  int64_t highest = 0;
  for (const Member& member : seen.members) highest = std::max(highest, quota_in(member.spec.settings.flags));
  return highest;
}

bool would_stop_writes(const Observation& seen, api::Quantity quota) {
  return quota.bytes < earlier_quota(seen) && !fits(largest_database(seen), quota.bytes);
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
  if (!spec.etcd.quota) return std::nullopt;
  const std::string quota = api::format_quantity(*spec.etcd.quota);
  // The rest is for etcd's log.
  if (const api::Quantity size = spec.hosts.pods.storage.size;
      spec.is_in_pods() && spec.etcd.quota->bytes > size.bytes / 5 * 4) {
    return Problem{"QuotaRefused", format("spec.etcd.quota is {}, so volumes of {} would be full before etcd raised "
                                          "NOSPACE: lower it or leave it out, or raise spec.hosts.pods.storage.size",
                                          quota, api::format_quantity(size))};
  }
  // Others write to that disk too, so a quota that is already in use is not judged again.
  if (const int64_t room = smallest_disk(seen);
      !spec.is_in_pods() && room > 0 && spec.etcd.quota->bytes > room / 5 * 4 &&
      (!seen.status.bootstrapped || spec.etcd.quota->bytes > earlier_quota(seen))) {
    return Problem{"QuotaRefused",
                   format("spec.etcd.quota is {}, and a member's disk has room for {}, so it would be full "
                          "before etcd raised NOSPACE: lower it or leave it out, or make room",
                          quota, api::approximate_size(room))};
  }
  if (!would_stop_writes(seen, *spec.etcd.quota)) return std::nullopt;
  return Problem{"QuotaRefused", format("spec.etcd.quota is not lowered to {}, since the database has {} and writes "
                                        "would stop: raise it, or first delete keys, compact and defragment",
                                        quota, api::approximate_size(largest_database(seen)))};
}

}  // namespace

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

int64_t smallest_disk(const Observation& seen) {
  int64_t smallest = 0;
  for (const Member& member : seen.members) {
    if (is_retired(member) || !member.report || member.report->disk_free == 0) continue;
    const int64_t room = member.report->disk_free + std::max(member.report->db_size, member.status.db_size);
    smallest = smallest == 0 ? room : std::min(smallest, room);
  }
  return smallest;
}

api::Quantity quota_of(const Observation& seen) {
  const api::Quantity quota = seen.spec.quota(seen.status.disk_size);
  if (seen.spec.etcd.quota) return quota;
  const auto& good = seen.status.last_known_good;
  // A rendered or kubeadm's lone member is not restarted for a default.
  if (!good && seen.status.bootstrapped && seen.spec.replicas == 1 && !seen.spec.is_in_pods() &&
      earlier_quota(seen) > 0)
    return {earlier_quota(seen)};
  // A larger volume alone is no reason to restart a lone member, until it needs the room.
  if (good && quota.bytes > earlier_quota(seen) && seen.spec.replicas == 1) {
    api::ClusterSpec as_before = seen.spec;
    as_before.etcd.quota = good->spec.quota();
    const bool changes_nothing_else = settings_of(as_before, seen.status) == settings_of(good->spec, seen.status);
    const bool has_moved = std::ranges::any_of(
        seen.members, [&](const Member& it) { return quota_in(it.spec.settings.flags) == quota.bytes; });
    return changes_nothing_else && !has_moved && fits(largest_database(seen), earlier_quota(seen)) ? good->spec.quota()
                                                                                                   : quota;
  }
  const bool is_at_rest =
      good && good->generation == seen.metadata.generation && good->agent_image == seen.status.agent_image;
  return is_at_rest || would_stop_writes(seen, quota) ? api::Quantity{earlier_quota(seen)} : quota;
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
  target.rejected =
      rejection && rejection->change == target.change && (!rejection->retry_at || now < *rejection->retry_at);
  // An upgrade that had to go forward after all may have left nothing to take back.
  if (target.rejected && target.settings == last_good_settings(ledger)) target.rejected = false;
  if (!target.follows_spec()) {
    if (would_stop_writes(seen, quota_of(seen)))
      target.settings.flags[kQuotaFlag] = std::to_string(earlier_quota(seen));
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

int64_t quota_in(const std::map<std::string, std::string>& flags) {
  int64_t quota = 0;
  if (const auto flag = flags.find(kQuotaFlag); flag != flags.end()) {
    std::from_chars(flag->second.data(), flag->second.data() + flag->second.size(), quota);
  }
  return quota;
}

std::string fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return api::hex_id(hash);
}

}  // namespace quorate::plan
