#include "backup/maintenance/follower.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "backup/format/envelope.h"
#include "backup/maintenance/data_directory.h"
#include "backup/maintenance/local_file.h"
#include "backup/restore/archive.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"

namespace quorate::maintenance {
namespace {

namespace fs = std::filesystem;
using net::Clock;

constexpr int64_t kBaseFormat = 1;
constexpr const char* kBaseDatabase = "base/data/member/snap/db";
constexpr const char* kBaseFile = "base/base.json";
// A promotion reads all the deltas, and etcd then opens the versions in them.
constexpr size_t kMostDeltas = 5000;
constexpr int64_t kDeltaBytesWorthABuild = 64 * api::kMebibyte;
// Some stores tell the time of a write only to the second.
constexpr Duration kLongestUnread = 5s;
constexpr Duration kFirstBuildPause = 5s;
constexpr Duration kLongestBuildPause = 5min;

std::string encode(const Follower::Base& base) {
  return json::dump(json::object{{"format", kBaseFormat},
                                 {"madeFor", base.made_for},
                                 {"sequence", base.history.sequence},
                                 {"history", base.history.cluster_id},
                                 {"owner", base.owner},
                                 {"epoch", base.epoch},
                                 {"revision", base.point.revision},
                                 {"time", base.point.time.time_since_epoch().count()},
                                 {"highestRevision", base.highest_revision},
                                 {"auth", base.auth},
                                 {"hasUsers", base.has_users},
                                 {"isEncrypted", base.is_encrypted}});
}

// What cannot be read is built again from the store.
std::optional<Follower::Base> read_base(const std::string& path) {
  const auto text = read_file(path);
  const auto fields = text ? json::parse(*text) : text.error();
  if (!fields || json::integer(*fields, "/format") != kBaseFormat) return std::nullopt;
  return Follower::Base{json::text(*fields, "/madeFor"),
                        {json::integer(*fields, "/sequence"), json::text(*fields, "/history")},
                        json::text(*fields, "/owner"),
                        json::integer(*fields, "/epoch"),
                        {json::integer(*fields, "/revision"), Time(Duration(json::integer(*fields, "/time")))},
                        json::integer(*fields, "/highestRevision"),
                        json::text(*fields, "/auth"),
                        json::flag(*fields, "/hasUsers"),
                        json::flag(*fields, "/isEncrypted")};
}

Result<backup::History> list_history(stores::Store& store, const backup::History& history, const std::string& stem) {
  auto listing = store.list(history.folder() + stem);
  QUORATE_TRY(listing);
  backup::Catalog catalog = backup::parse_catalog(*std::move(listing));
  return catalog.histories.empty() ? backup::History() : std::move(catalog.histories.front());
}

}  // namespace

Result<std::unique_ptr<Follower>> Follower::open(const api::Job& job, const Site& site, const Work& work) {
  auto follower = std::make_unique<Follower>(job, site, work);
  const auto keyring = backup::parse_keyring(job.store->keys);
  QUORATE_TRY(keyring);
  const auto store = stores::open_store(job.store->url, job.store->settings, work.stop);
  QUORATE_TRY(store);
  const auto spool = stores::open_store("file://" + follower->path("deltas"), {{"mayBeAbsent", "true"}}, work.stop);
  QUORATE_TRY(spool);
  follower->keyring_ = *keyring;
  follower->store_ = *store;
  follower->spool_ = *spool;
  QUORATE_TRY(follower->load());
  return follower;
}

std::string Follower::path(std::string_view name) const {
  return format("{}/{}/{}", site_.volume, kStandbyFolder, name);
}

std::string Follower::made_for() const {
  return format("{} {} {} {}", job_.store->url, job_.etcd_name, job_.peer_url, site_.etcd.series.text());
}

Status Follower::load() {
  extension_.reset();
  deltas_.clear();
  delta_bytes_ = 0;
  reached_ = {};
  base_ = read_base(path(kBaseFile));
  if (base_ && base_->made_for != made_for()) base_.reset();
  if (!base_) return {};
  const auto spooled = list_history(*spool_, base_->history, "");
  QUORATE_TRY(spooled);
  reached_ = base_->point;
  std::set<std::string> needed;
  for (const backup::DeltaObject* delta : backup::deltas_after(*spooled, base_->point.revision)) {
    deltas_.push_back(*delta);
    delta_bytes_ += delta->size;
    reached_ = {delta->last_revision, delta->last_time};
    needed.insert(delta->key);
  }
  return spool_->visit("",
                       [&](stores::Entry& it) { return needed.contains(it.key) ? Status() : spool_->remove(it.key); });
}

Status Follower::read_heartbeats(const backup::Roster& roster) {
  const auto stamp = [](const backup::History& it) { return std::pair(it.sequence, it.heartbeat_modified); };
  const bool is_same = std::ranges::equal(roster.histories, listed_, {}, stamp, stamp);
  if (is_same && Clock::now() - heartbeats_read_ < kLongestUnread) return {};
  const bool reads_all = roster.histories.size() != listed_.size();
  bool has_found = false;
  for (auto history = roster.histories.rbegin(); history != roster.histories.rend() && (reads_all || !has_found);
       ++history) {
    const auto heartbeat = backup::heartbeat_of(*store_, *history);
    QUORATE_TRY(heartbeat);
    if (history == roster.histories.rbegin()) newest_ = *heartbeat;
    if (!heartbeat->complete) continue;
    highest_revision_ = std::max({highest_revision_, heartbeat->complete->revision, heartbeat->live_revision});
    if (!std::exchange(has_found, true)) std::tie(followed_, heartbeat_) = std::pair(*history, *heartbeat);
  }
  if (!has_found) {
    return Error{Code::NoBackup, "",
                 roster.histories.empty()
                     ? format("{} holds no backup of Quorate's: check spec.standby.url", job_.store->url)
                     : format("{} holds no full snapshot yet", job_.store->url)};
  }
  listed_ = roster.histories;
  heartbeats_read_ = Clock::now();
  return {};
}

Status Follower::fetch(const backup::DeltaObject& delta) {
  backup::Keyring keyring = keyring_;
  keyring.refuses_plain_objects = base_->is_encrypted;
  const auto source = backup::open_object(*store_, delta.key, keyring);
  QUORATE_TRY(source);
  const auto copy = backup::create_object(*spool_, delta.key, {});
  QUORATE_TRY(copy);
  const auto bytes = pour(**source, **copy, [&](int64_t) { return work_.go_on(); });
  QUORATE_TRY(bytes);
  QUORATE_TRY((*copy)->finish());
  deltas_.push_back(delta);
  delta_bytes_ += *bytes;
  reached_ = {delta.last_revision, delta.last_time};
  return {};
}

Status Follower::fetch_deltas() {
  int64_t wanted = heartbeat_.complete->revision;
  for (const api::HandoverRecord& record : handovers_) {
    if (record.kind == api::HandoverRecord::Kind::Final && record.sequence == followed_.sequence)
      wanted = std::max(wanted, record.revision);
  }
  while (reached_.revision < wanted) {
    // The next delta begins with the next revision, unless another leader wrote it.
    auto found = list_history(*store_, followed_, format("delta-{:012}-", reached_.revision + 1));
    if (found && found->deltas.empty()) found = list_history(*store_, followed_, "delta-");
    QUORATE_TRY(found);
    const auto way = backup::deltas_after(*found, reached_.revision);
    if (way.empty())
      return Error{Code::BrokenChain, "",
                   format("no delta in {} has revision {}", job_.store->url, reached_.revision + 1)};
    for (const backup::DeltaObject* delta : way) QUORATE_TRY(fetch(*delta));
  }
  if (reached_.revision == heartbeat_.complete->revision)
    reached_.time = std::max(reached_.time, heartbeat_.complete->time);
  return {};
}

bool Follower::has_too_many_deltas() const {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path(kBaseDatabase), error));
  return deltas_.size() > kMostDeltas || delta_bytes_ > std::max(kDeltaBytesWorthABuild, size / 4);
}

Result<Follower::Base> Follower::build(Base base) {
  const auto folder = ScratchFolder::create(work_.scratch);
  QUORATE_TRY(folder);
  const auto tell = [this](std::string_view stage, int64_t done, int64_t total) {
    const std::scoped_lock lock(mutex_);
    progress_ = describe_progress(stage, done, total);
  };
  const Work work{folder->path(), tell, ending_.get_token()};
  const auto outcome = restore::build_snapshot(*job_.store,
                                               {.history = base.history.cluster_id,
                                                .keeps_revision = true,
                                                .progress = tell,
                                                .stop = work.stop,
                                                .is_bare = true},
                                               *folder / "snapshot.db");
  QUORATE_TRY(outcome);
  QUORATE_TRY(site_.etcd.can_run(outcome->cluster_version));
  if (!outcome->full.starts_with(base.history.folder()))
    return Error{Code::NewerHistory, "", "the source has begun another history meanwhile"};
  base.point = {outcome->revision, outcome->time.value_or(Time())};
  base.has_users = outcome->has_users;

  discard(path("next"));
  std::error_code error;
  fs::create_directories(path("next"), error);
  const restore::Identity identity{job_.etcd_name, job_.peer_url, job_.cluster_token};
  QUORATE_TRY(make_data_directory(*folder / "snapshot.db", identity, site_.etcd, path("next/data"), work));
  QUORATE_TRY(write_file_durably(path("next/base.json"), encode(base)));
  return base;
}

Status Follower::begin_build() {
  if (is_building() || Clock::now() < next_build_) return {};
  // Known without a download.
  if (const Status fits = heartbeat_.version.empty() ? Status() : site_.etcd.can_run(heartbeat_.version); !fits) {
    unfit_version_ = heartbeat_.version;
    return fits;
  }
  build_ = std::async(std::launch::async, &Follower::build, this,
                      Base{.made_for = made_for(),
                           .history = {followed_.sequence, followed_.cluster_id},
                           .owner = heartbeat_.owner,
                           .epoch = heartbeat_.epoch,
                           .highest_revision = highest_revision_,
                           .auth = heartbeat_.auth,
                           .is_encrypted = !heartbeat_.key.empty()});
  return {};
}

Status Follower::end_build() {
  if (!is_building() || build_.wait_for(0s) != std::future_status::ready) return {};
  build_failure_ = build_.get();
  if (!build_failure_) {
    discard(path("next"));
    // Each try may fetch the whole database.
    build_pause_ = std::clamp(2 * build_pause_, kFirstBuildPause, kLongestBuildPause);
    next_build_ = Clock::now() + build_pause_;
    return {};
  }
  build_pause_ = {};
  std::error_code error;
  discard(path("old"));
  if (fs::exists(path("base"), error)) fs::rename(path("base"), path("old"), error);
  if (!error) fs::rename(path("next"), path("base"), error);
  if (error) return Error{Code::FileError, "replace " + path("base"), error.message()};
  discard(path("old"));
  return load();
}

Status Follower::look(bool only_if_needed) {
  QUORATE_TRY(end_build());
  const auto roster = backup::read_roster(*store_);
  QUORATE_TRY(roster);
  QUORATE_TRY(read_heartbeats(*roster));
  auto handovers = backup::read_handovers(*store_, *roster, heartbeat_.handovers_ended_at, keyring_);
  QUORATE_TRY(handovers);
  handovers_ = *std::move(handovers);

  const bool is_of_it = base_ && base_->history.folder() == followed_.folder();
  Status fetched = is_of_it ? fetch_deltas() : Status();
  // A later full snapshot may lead round a delta that is missing or damaged. Users and roles are only in those.
  const bool is_cut_off = fetched.failed_with(Code::BrokenChain) || fetched.failed_with(Code::DamagedObject);
  const bool is_needed = !is_of_it || is_cut_off || base_->auth != heartbeat_.auth;
  if (!is_needed && (only_if_needed || !has_too_many_deltas())) {
    build_failure_ = {};
    return fetched;
  }
  QUORATE_TRY(begin_build());
  // With no failure so far, a gap may be one that the source has already made up for.
  return is_cut_off || fetched ? build_failure_ : fetched;
}

api::JobReport Follower::report() const {
  api::JobReport report{.request = job_.request, .revision = reached_.revision, .cluster_version = unfit_version_};
  report.last_epoch = std::max(listed_.empty() ? 0 : listed_.back().sequence, base_ ? base_->history.sequence : 0);
  report.source = base_ ? base_->owner : heartbeat_.owner;
  if (base_) report.time = reached_.time;
  const bool is_of_it = base_ && base_->history.folder() == followed_.folder();
  report.source_revision = reached_.revision;
  if (is_of_it)
    report.source_revision = std::max({reached_.revision, heartbeat_.complete->revision, heartbeat_.live_revision});
  if (!handovers_.empty()) report.handover = handovers_.front();
  const std::scoped_lock lock(mutex_);
  if (is_building()) report.message = progress_;
  return report;
}

Status Follower::extend() {
  if (!extension_) {
    auto opened = merge::Extension::open(path(kBaseDatabase), base_->point.revision);
    // The next job builds it again.
    if (opened.failed_with(Code::Damaged)) discard(path(kBaseFile));
    QUORATE_TRY(opened);
    extension_ = *std::move(opened);
  }
  backup::Delta buffer;
  for (const backup::DeltaObject& delta : deltas_) {
    if (delta.last_revision <= extension_->revision()) continue;
    const Status read = buffer.read(*spool_, delta, {});
    if (read.failed_with(Code::DamagedObject)) QUORATE_TRY(spool_->remove(delta.key));
    QUORATE_TRY(read);
    QUORATE_TRY(restore::visit_delta(buffer, std::bind_front(&merge::Extension::add, extension_.get())));
    extension_->end_delta();
  }
  return {};
}

Result<std::string> Follower::take(int64_t served_revision) {
  QUORATE_TRY(extend());
  discard(path(kBaseFile));
  QUORATE_TRY(extension_->finish({served_revision, restore::Options().default_lease_ttl.count()}));
  extension_.reset();
  return path("base/data");
}

}  // namespace quorate::maintenance
