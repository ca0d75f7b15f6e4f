#include "cli/target.h"

#include "cli/backups.h"
#include "cli/member_access.h"
#include "cli/pod_store.h"
#include "cli/words.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {

Parameters TargetFlags::parameters() {
  return Parameters{
             {"--epoch N", &epoch, "Only this epoch's backups."},
             {"--through-cluster", &through_cluster,
              "Read a cluster's store through a member, without trying from here."},
             direct_parameter(direct),
             {"--scratch-dir DIR", &scratch_directory, "Has room for the database; if omitted, $TMPDIR or /var/tmp."}} +
         store.parameters() + kubectl.parameters() + output.parameters();
}

std::string TargetFlags::for_shell() const {
  return cli::for_shell(name) + kubectl.for_shell() + flag_for_shell("--credentials-dir", store.credentials_directory) +
         flag_for_shell("--keys-dir", store.keys_directory);
}

Result<restore::Archive> Target::open_store_of_cluster(const TargetFlags& flags, const Needs& needs,
                                                       const std::string& scratch, const std::stop_token& stop) {
  const Cluster& cluster = cluster_.value();
  const bool is_volume = json::text(cluster.object(), "/spec/backup/url").starts_with("pvc://");
  Status from_here;
  if (!is_volume && !flags.through_cluster) {
    const auto access = store_of(cluster, flags.store);
    QUORATE_TRY(access);
    auto archive = restore::Archive::open(*access, stop, needs.since);
    if (!archive.failed_with(Code::StoreUnreachable) && !archive.failed_with(Code::StoreRefused)) return archive;
    from_here = archive.error();
    meter_.show("reading the store through a member", 0, 0);
  }
  const auto keys = flags.store.keys_directory.empty()
                        ? cluster.secret_at("/spec/backup/encryption/secretRef/name")
                        : read_secret_directory("--keys-dir", flags.store.keys_directory);
  QUORATE_TRY(keys);
  const auto store = open_through_member(cluster, flags.kubectl, scratch, stop);
  auto archive = store ? restore::Archive::open({.keys = *keys}, stop, needs.since, *store) : store.error();
  if (archive || from_here) return archive;
  return Error{from_here.error().code, "",
               format("{}. Nor could a member help: {}", from_here.error().message(), archive.error().cause)};
}

Result<restore::Archive> Target::open_snapshot_of_cluster(const TargetFlags& flags, const std::string& scratch,
                                                          const std::stop_token& stop) {
  auto folder = maintenance::ScratchFolder::create(scratch);
  QUORATE_TRY(folder);
  const std::string file = folder_.emplace(*std::move(folder)) / "snapshot.db";
  const auto member = save_snapshot(cluster_.value(), flags.direct, flags.kubectl, file,
                                    std::bind_front(&Meter::show, &meter_, "fetching a member's snapshot"), stop);
  QUORATE_TRY(member);
  source_ = *member;
  return restore::Archive::open({.url = "file://" + file}, stop);
}

Result<std::unique_ptr<Target>> Target::open(const TargetFlags& flags, const Needs& needs,
                                             const std::stop_token& stop) {
  QUORATE_TRY(flags.output.check());
  const auto epoch = flags.epoch.empty() ? 0 : read_number("--epoch", flags.epoch);
  QUORATE_TRY(epoch);
  const std::string scratch = flags.scratch_directory.empty() ? default_scratch_directory() : flags.scratch_directory;
  // An earlier epoch may be older than anything that is recent.
  Needs wanted = needs;
  if (*epoch != 0 || !flags.history.empty()) wanted.since.reset();
  auto target = std::make_unique<Target>();
  const auto open_archive = [&]() -> Result<restore::Archive> {
    if (is_store(flags.name)) {
      const auto access = flags.store.read(flags.name);
      return access ? restore::Archive::open(*access, stop, wanted.since) : access.error();
    }
    auto found = find_target(flags.kubectl, flags.name, stop);
    QUORATE_TRY(found);
    const Cluster& cluster = target->cluster_.emplace(*std::move(found));
    if (needs.values) QUORATE_TRY(cluster.check_right_to_secrets());
    if (needs.backup) QUORATE_TRY(cluster.backup_url());
    return cluster.backup_url() ? target->open_store_of_cluster(flags, wanted, scratch, stop)
                                : target->open_snapshot_of_cluster(flags, scratch, stop);
  };
  auto archive = open_archive();
  QUORATE_TRY(archive);
  target->reader_ = std::make_unique<query::Reader>(
      *std::move(archive), scratch,
      restore::Options{
          .history = flags.history, .progress = std::bind_front(&Meter::show, &target->meter_), .stop = stop});
  if (*epoch != 0) QUORATE_TRY(target->reader_->choose_epoch(*epoch));
  return target;
}

void Target::pause() {
  meter_.erase();
  while (warnings_said_ < reader_->warnings().size()) remark("Warning: " + reader_->warnings()[warnings_said_++]);
}

std::string Target::describe(const query::Place& place) const {
  std::string text = format("revision {}", place.revision);
  if (place.chain != nullptr && place.chain->epoch > 0 && reader_->archive().chains().size() > 1)
    text += format(" of epoch {}", place.chain->epoch);
  if (place.time) text += format(" ({})", format_time(*place.time));
  return source_.empty() ? text : format("{} (a snapshot of {})", text, source_);
}

json::object json_of(const query::Place& place) {
  json::object point{{"revision", place.revision}};
  if (place.time) point["time"] = format_exact_time(*place.time);
  if (place.chain != nullptr && place.chain->epoch > 0) point["epoch"] = place.chain->epoch;
  return point;
}

void add_key(json::object& entry, std::string_view key) {
  entry["key"] = printable(key);
  if (entry["key"].as_string() != key) entry["keyBase64"] = base64_encode(key);
}

const char* verb_of(const merge::Change& change) {
  if (change.deleted) return "delete";
  return change.entry.version == 1 ? "create" : "update";
}

json::object json_of(const merge::Change& change, int64_t epoch) {
  json::object entry{{"revision", change.entry.mod_revision}};
  if (change.time != Time()) entry["time"] = format_exact_time(change.time);
  if (epoch > 0) entry["epoch"] = epoch;
  entry["change"] = verb_of(change);
  add_key(entry, change.entry.key);
  if (!change.deleted) entry["size"] = change.entry.value.size();
  return entry;
}

}  // namespace quorate::cli
