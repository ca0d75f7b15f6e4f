#include "backup/restore/archive.h"

#include <algorithm>
#include <filesystem>
#include <future>
#include <tuple>

#include "backup/druid/decompress.h"
#include "backup/druid/delta.h"
#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "backup/restore/unpack.h"
#include "lib/base/format.h"

namespace quorate::restore {
namespace {

constexpr std::string_view kFileScheme = "file://";

std::string as_url(const std::string& location) {
  if (location.empty() || location.find("://") != std::string::npos) return location;
  std::error_code ignored;
  return std::string(kFileScheme) + std::filesystem::absolute(location, ignored).string();
}

Chain chain_of(const std::vector<druid::Object>& objects) {
  Chain chain{.format = Format::Druid};
  for (const druid::Object& object : objects) {
    if (object.full) {
      chain.objects.fulls.push_back({object.last_revision, object.last_revision, object.time, object.key, object.size});
    } else {
      chain.objects.deltas.push_back(
          {object.first_revision, object.last_revision, Time(), object.time, object.key, object.size});
    }
  }
  std::ranges::sort(chain.objects.fulls, {}, [](const auto& full) { return std::pair(full.revision, full.time); });
  std::ranges::sort(chain.objects.deltas, {}, [](const auto& delta) {
    return std::tuple(delta.first_revision, delta.last_revision, delta.last_time);
  });
  return chain;
}

// Its key if the objects are those of etcd's data directory, or of its folder `member`; and else empty.
std::string database_among(const std::vector<stores::Entry>& objects) {
  for (const char* key : {"member/snap/db", "snap/db"}) {
    if (std::ranges::count(objects, key, &stores::Entry::key) > 0) return key;
  }
  return "";
}

// The readers of content do not know which object they read.
Error naming(const std::string& key, Error error) {
  if (is_flaw(error) && error.operation.empty()) error.operation = "read " + key;
  return error;
}

}  // namespace

Status visit_delta(const backup::Delta& delta, const merge::ChangeVisitor& visit) {
  for (const backup::Revision& revision : delta.revisions()) {
    for (const backup::Change& change : revision.changes) {
      const auto entry = change.deleted ? merge::KeyValue{.key = change.bytes, .mod_revision = revision.number}
                                        : merge::decode_key_value(change.bytes);
      if (!entry || entry->key.empty() || entry->mod_revision != revision.number) {
        return Error{Code::Damaged, "", format("a change of revision {} is unreadable", revision.number)};
      }
      const auto lease = delta.leases().find(entry->lease);
      QUORATE_TRY(visit({*entry, change.deleted, revision.time, lease == delta.leases().end() ? 0 : lease->second}));
    }
  }
  return {};
}

api::Point Chain::end() const {
  api::Point last = heartbeat.value_or(api::Point());
  last.revision = std::max(last.revision, objects.last_revision());
  for (const auto& full : objects.fulls) last.time = std::max<Time>(last.time, full.time);
  for (const auto& delta : objects.deltas) last.time = std::max<Time>(last.time, delta.last_time);
  return last;
}

std::vector<Window> Chain::windows() const {
  std::vector<Window> found;
  for (const backup::Window& window : backup::windows(objects)) {
    Window& added = found.emplace_back(Window{window.from, window.to});
    if (heartbeat && heartbeat->revision == added.to.revision) {
      added.to.time = std::max<Time>(added.to.time, heartbeat->time);
    }
  }
  return found;
}

bool is_flaw(const Error& error) {
  return error.code == Code::Damaged || error.code == Code::DamagedObject || error.code == Code::NotFound ||
         error.code == Code::WrongKey || error.code == Code::UnknownFormat;
}

Error as_refusal(Error flaw) {
  if (flaw.code != Code::WrongKey && flaw.code != Code::UnknownFormat) flaw.code = Code::BrokenChain;
  return flaw;
}

Result<Archive> Archive::open(const api::StoreAccess& from, const std::stop_token& stop, std::optional<Time> since,
                              std::shared_ptr<stores::Store> store) {
  Archive archive;
  auto keyring = backup::parse_keyring(from.keys);
  QUORATE_TRY(keyring);
  archive.keyring_ = std::move(*keyring);
  const std::string url = as_url(from.url);
  const bool is_given = store != nullptr;
  const auto opened = is_given ? std::move(store) : stores::open_store(url, from.settings, stop);
  QUORATE_TRY(opened);
  archive.store_ = *opened;
  if (since) {
    const Status found = archive.find_recent_chains(*since);
    if (found && !archive.chains_.empty()) return archive;
    if (found.failed_with(Code::StoreUnreachable)) return found.error();
    archive.chains_.clear();
  }

  const Status listed = archive.find_chains();
  if (listed && (!archive.chains_.empty() || is_given)) return archive;
  if (is_given) return listed.error();
  // An object may be readable where a listing is refused.
  if (!listed && !listed.failed_with(Code::StoreMissing) && !listed.failed_with(Code::StoreRefused))
    return listed.error();
  const std::string database = database_among(archive.other_objects_);
  const auto is_plain = archive.find_plain_snapshot(
      database.empty() ? url : format("{}{}{}", url, url.ends_with('/') ? "" : "/", database), from.settings, stop);
  if (is_plain && *is_plain) return archive;
  QUORATE_TRY(listed);
  QUORATE_TRY(is_plain);
  return archive;
}

// Heartbeats tell which histories have been written to since. Finds none if they do not tell for sure.
Status Archive::find_recent_chains(Time since) {
  auto listing = store_->list(backup::heartbeat_prefix());
  QUORATE_TRY(listing);
  const backup::Catalog catalog = backup::parse_catalog(*std::move(listing));
  for (const backup::History& history : catalog.histories) chains_.push_back({.objects = history});
  QUORATE_TRY(read_heartbeats());
  std::vector<Chain> recent;
  bool reaches_back = false;
  for (auto chain = chains_.rbegin(); chain != chains_.rend() && chain->heartbeat && !reaches_back; ++chain) {
    auto objects = backup::read_recent(*store_, chain->objects, since, chain->heartbeat->revision);
    QUORATE_TRY(objects);
    chain->objects = *std::move(objects);
    reaches_back = std::ranges::any_of(chain->objects.fulls, [&](const auto& full) { return full.time < since; });
    recent.insert(recent.begin(), *chain);
  }
  chains_ = reaches_back ? std::move(recent) : std::vector<Chain>();
  has_each_delta_ = reaches_back;
  return {};
}

Status Archive::find_chains() {
  const auto catalog = backup::read_outline(*store_);
  QUORATE_TRY(catalog);
  for (const backup::History& history : catalog->histories) chains_.push_back({.objects = history});
  QUORATE_TRY(read_heartbeats());
  QUORATE_TRY(catch_up_with_heartbeats());

  // A cluster that has come from etcd-druid may keep its prefix, and the older history with it.
  const auto listing = store_->list(chains_.empty() ? "" : "v2/");
  QUORATE_TRY(listing);
  const auto foreign = druid::find_objects(*listing);
  if (chains_.empty()) QUORATE_TRY(foreign);
  if (foreign && !foreign->empty()) chains_.insert(chains_.begin(), chain_of(*foreign));
  if (chains_.empty()) other_objects_ = *listing;
  return {};
}

// A live writer's heartbeat may have overtaken the first listing, but cannot a second.
Status Archive::catch_up_with_heartbeats() {
  const auto is_behind = [](const Chain& chain) { return chain.end().revision > chain.objects.last_revision(); };
  if (std::ranges::none_of(chains_, is_behind)) return {};
  const auto catalog = backup::read_outline(*store_);
  QUORATE_TRY(catalog);
  for (Chain& chain : chains_) {
    const auto same = std::ranges::find(catalog->histories, chain.objects.folder(), &backup::History::folder);
    if (same != catalog->histories.end()) chain.objects = *same;
  }
  return {};
}

Status Archive::read_heartbeats() {
  for (Chain& chain : chains_) {
    const auto heartbeat = backup::read_heartbeat(*store_, chain.objects);
    if (!heartbeat && !is_flaw(heartbeat.error())) return heartbeat.error();
    if (!heartbeat) chain.doubt = heartbeat.error().message();
    if (!heartbeat || !*heartbeat) continue;
    chain.heartbeat = (*heartbeat)->complete;
    chain.epoch = (*heartbeat)->epoch;
    chain.owner = (*heartbeat)->owner;
    chain.database = (*heartbeat)->database;
  }
  return {};
}

Result<bool> Archive::find_plain_snapshot(const std::string& url, const stores::Settings& settings,
                                          const std::stop_token& stop) {
  const size_t slash = url.rfind('/');
  const size_t authority = url.find("://") + 3;
  if (slash < authority || slash + 1 == url.size()) return false;
  const std::string key = url.substr(slash + 1);
  const auto parent = stores::open_store(url.substr(0, slash + 1), settings, stop);
  QUORATE_TRY(parent);
  const auto content = (*parent)->open(key);
  std::array<char, 1> first{};
  const Result<size_t> count = content ? (*content)->read(first) : content.error();
  const bool is_local = url.starts_with(kFileScheme);
  // Credentials that are good for one prefix only are refused beside it.
  if (count.failed_with(Code::NotFound) || (count.failed_with(Code::StoreRefused) && !is_local)) return false;
  QUORATE_TRY(count);
  // Some object stores mark a folder with an empty object.
  if (*count == 0 && !is_local) return false;
  store_ = *parent;
  plain_snapshot_ = key;
  if (!is_local || druid::parse_key(key)) return true;
  const auto again = store_->open(key);
  QUORATE_TRY(again);
  // What cannot be unpacked is reported when it is loaded.
  if (const auto packed = is_packed(**again); packed && !*packed) local_path_ = url.substr(kFileScheme.size());
  return true;
}

std::vector<std::string> Archive::possible_snapshots() const {
  // Not even that of an empty etcd packs smaller.
  constexpr int64_t kSmallest = 300;
  std::vector<stores::Entry> entries;
  std::ranges::copy_if(other_objects_, std::back_inserter(entries), [](const stores::Entry& it) {
    const bool is_hidden = ("/" + it.key).find("/.") != std::string::npos;
    return it.size >= kSmallest && !is_hidden && !it.key.ends_with(".wal") && !it.key.ends_with(".snap");
  });
  std::ranges::stable_sort(entries, std::greater(), &stores::Entry::modified);
  std::vector<std::string> keys;
  std::ranges::transform(entries, std::back_inserter(keys), &stores::Entry::key);
  return keys;
}

int64_t Archive::highest_revision() const {
  int64_t highest = 0;
  for (const Chain& chain : chains_) {
    highest = std::max(highest, chain.end().revision);
    for (const auto& full : chain.objects.fulls) highest = std::max(highest, full.highest_revision);
  }
  return highest;
}

Result<std::vector<backup::DeltaObject>> Archive::deltas_where(
    const Chain& chain, const std::function<bool(const backup::DeltaObject&)>& is_wanted) const {
  std::vector<backup::DeltaObject> wanted;
  if (chain.format != Format::Quorate || has_each_delta_) {
    std::ranges::copy_if(chain.objects.deltas, std::back_inserter(wanted), is_wanted);
    return wanted;
  }
  QUORATE_TRY(backup::visit_deltas(*store_, chain.objects, [&](const backup::DeltaObject& delta) {
    if (is_wanted(delta)) wanted.push_back(delta);
    return Status();
  }));
  std::ranges::sort(wanted, {}, [](const auto& it) { return std::pair(it.first_revision, it.last_revision); });
  return wanted;
}

Status Archive::refuse_plain_objects_for(const Chain& chain, int64_t revision) {
  if (keyring_.keys.empty()) return {};
  for (const Chain& earlier : std::span(chains_.data(), &chain + 1)) {
    for (const backup::FullObject& full : earlier.objects.fulls) {
      if (earlier.format != Format::Quorate || (&earlier == &chain && full.revision > revision)) break;
      const auto content = backup::open_object(*store_, full.key, {});
      std::array<char, 1> first{};
      const Result<size_t> read = content ? (*content)->read(first) : content.error();
      keyring_.refuses_plain_objects = read.failed_with(Code::WrongKey);
      if (keyring_.refuses_plain_objects) return {};
      if (!read && !is_flaw(read.error())) return read.error();
    }
  }
  return {};
}

Result<std::unique_ptr<Source>> Archive::open_content(Format format, const std::string& key) const {
  if (format == Format::Quorate) return backup::open_object(*store_, key, keyring_);
  auto packed = store_->open(key);
  QUORATE_TRY(packed);
  const auto object = druid::parse_key(key);
  return druid::decompress(std::move(*packed), object ? object->compression : druid::Compression::None);
}

Result<merge::Snapshot> Archive::load_full(Format format, const std::string& key, const std::string& scratch,
                                           const merge::Pulse& on_fetch, const merge::Pulse& on_check) const {
  const auto fetch = [&]() -> Result<merge::File> {
    if (!local_path_.empty()) return merge::File::open(local_path_);
    const auto content = open_content(format, key);
    QUORATE_TRY(content);
    if (format == Format::Snapshot) return unpack_snapshot(**content, scratch, on_fetch);
    return merge::receive_snapshot(**content, scratch, on_fetch);
  };
  auto file = fetch();
  if (!file) return naming(key, file.error());
  auto snapshot = merge::Snapshot::open(std::move(*file), on_check);
  if (!snapshot) return naming(key, snapshot.error());
  if (!snapshot->has_hash() && format != Format::Snapshot) {
    return naming(key, {Code::Damaged, "", "it is truncated: it lacks its SHA-256"});
  }
  return snapshot;
}

Status Archive::read_delta(Format format, const backup::DeltaObject& delta, backup::Delta& buffer,
                           const merge::ChangeVisitor& visit) const {
  const auto read = [&]() -> Status {
    if (format == Format::Quorate) {
      QUORATE_TRY(buffer.read(*store_, delta, keyring_));
      return visit_delta(buffer, visit);
    }
    const auto content = open_content(format, delta.key);
    QUORATE_TRY(content);
    return druid::read_delta(**content, delta.first_revision, delta.last_revision, visit);
  };
  const Status outcome = read();
  return outcome ? outcome : naming(delta.key, outcome.error());
}

Status Archive::read_in_order(Format format, std::span<const backup::DeltaObject> deltas,
                              const merge::ChangeVisitor& visit_change,
                              const std::function<Status(const backup::DeltaObject&, const Status&)>& conclude) const {
  constexpr size_t kAhead = 3;
  std::array<backup::Delta, kAhead> buffers;
  std::array<std::future<Status>, kAhead> checks;
  const auto begin = [&](size_t index) {
    if (index >= deltas.size()) return;
    checks.at(index % kAhead) = std::async(std::launch::async, [&, index] {
      return read_delta(format, deltas[index], buffers.at(index % kAhead),
                        [](const merge::Change&) { return Status(); });
    });
  };
  for (size_t index = 0; index < kAhead; ++index) begin(index);
  for (size_t index = 0; index < deltas.size(); ++index) {
    Status checked = checks.at(index % kAhead).get();
    if (!checked && (!is_flaw(checked.error()) || checked.failed_with(Code::WrongKey))) return checked;
    backup::Delta& buffer = buffers.at(index % kAhead);
    // etcd-druid's may be of any size, so they are not held, and are read again.
    if (checked) {
      QUORATE_TRY(format == Format::Quorate ? visit_delta(buffer, visit_change)
                                            : read_delta(format, deltas[index], buffer, visit_change));
    }
    QUORATE_TRY(conclude(deltas[index], checked));
    begin(index + kAhead);
  }
  return {};
}

}  // namespace quorate::restore
