#include <algorithm>
#include <map>

#include "backup/druid/layout.h"
#include "backup/format/heartbeat.h"
#include "backup/maintenance/local_file.h"
#include "backup/maintenance/maintenance.h"
#include "lib/base/format.h"

namespace quorate::maintenance {
namespace {

constexpr size_t kMostWarnings = 5;

struct Item {
  std::string key;
  int64_t size = 0;
};

struct AgentConnection {
  Item item;
  bool full = false;
  int64_t revision = 0;  // its last
};

// The newest full, and its deltas from the oldest on; then the full before it, and so on. So no delta comes before what
// it rests on, and what matters most comes first.
void add_in_order(std::vector<AgentConnection> links, std::vector<Item>& items) {
  std::ranges::stable_sort(links, {}, [](const AgentConnection& link) { return std::pair(link.revision, link.full); });
  for (auto end = links.end(); end != links.begin();) {
    auto begin = end - 1;
    while (begin != links.begin() && !begin->full) --begin;
    std::transform(begin, end, std::back_inserter(items), [](const AgentConnection& link) { return link.item; });
    end = begin;
  }
}

std::vector<Item> items_of(const backup::Catalog& catalog, const std::vector<druid::Object>& others) {
  std::vector<Item> items;
  for (auto history = catalog.histories.rbegin(); history != catalog.histories.rend(); ++history) {
    std::vector<AgentConnection> links;
    links.reserve(history->fulls.size() + history->deltas.size());
    for (const auto& full : history->fulls) links.push_back({{full.key, full.size}, true, full.revision});
    for (const auto& delta : history->deltas) links.push_back({{delta.key, delta.size}, false, delta.last_revision});
    add_in_order(std::move(links), items);
    for (const auto& verification : history->verifications) items.push_back({verification.key});
  }
  std::vector<AgentConnection> links;
  links.reserve(others.size());
  for (const druid::Object& object : others) {
    links.push_back({{object.key, object.size}, object.full, object.last_revision});
  }
  add_in_order(std::move(links), items);
  return items;
}

// A heartbeat that no cluster writes: it only tells how far the backup is complete.
bool is_at_rest(const backup::Heartbeat& heartbeat) { return heartbeat.written == Time(); }

class Copier {
 public:
  Copier(stores::Store& from, stores::Store& to, const Work& work) : from_(from), to_(to), work_(work) {}

  Result<api::JobReport> run(const std::string& from_url, const std::string& to_url) {
    work_.tell("listing the backups");
    // Heartbeats are read first, so that none tells of an object that the listing lacks.
    QUORATE_TRY(read_heartbeats());
    auto listing = from_.list("");
    QUORATE_TRY(listing);
    const auto others = druid::find_objects(*listing);
    const backup::Catalog catalog = backup::parse_catalog(*std::move(listing));
    if (catalog.histories.empty()) QUORATE_TRY(others);
    std::vector<Item> items = items_of(catalog, others ? *others : std::vector<druid::Object>());
    if (items.empty()) return Error{Code::NoBackup, "", from_url + " holds no backup of Quorate's or etcd-druid's"};

    const auto present = survey_target(catalog, to_url);
    QUORATE_TRY(present);
    const size_t there = std::erase_if(items, [&](const Item& item) { return is_among(*present, item); });
    for (const Item& item : items) total_ += item.size;
    for (const Item& item : items) QUORATE_TRY(transfer(item));
    for (const backup::History& history : catalog.histories) QUORATE_TRY(settle_heartbeat(history));

    restore::Outcome outcome = end_of(catalog, others ? *others : std::vector<druid::Object>());
    outcome.warnings = warnings_;
    return report_of(outcome,
                     format("copied {} ({}) to {}, which had {} already; it reaches {}", count_of(copied_, "object"),
                            describe_size(done_), to_url, there, describe_point(outcome)));
  }

 private:
  using Sizes = std::map<std::string, int64_t>;

  void warn(std::string warning) {
    if (warnings_.size() < kMostWarnings) warnings_.push_back(std::move(warning));
  }

  Status read_heartbeats() {
    const auto catalog = backup::read_outline(from_);
    QUORATE_TRY(catalog);
    for (const backup::History& history : catalog->histories) {
      const auto heartbeat = backup::read_heartbeat(from_, history);
      if (heartbeat.failed_with(Code::DamagedObject)) {
        warn(heartbeat.error().message());
        continue;
      }
      QUORATE_TRY(heartbeat);
      if (*heartbeat && (*heartbeat)->complete) heartbeats_[history.folder()] = **heartbeat;
    }
    return {};
  }

  Result<Sizes> survey_target(const backup::Catalog& source, const std::string& url) {
    auto listing = to_.list("");
    // A directory is made by the first write. A bucket is not, and that write says so.
    if (listing.failed_with(Code::StoreMissing)) return Sizes();
    QUORATE_TRY(listing);
    Sizes sizes;
    for (const stores::Entry& entry : *listing) sizes[entry.key] = entry.size;

    // A history that is added beside a live one might be taken for the newer.
    std::vector<backup::History> strangers = backup::parse_catalog(*std::move(listing)).histories;
    std::erase_if(strangers, [&](const backup::History& history) {
      return std::ranges::count(source.histories, history.folder(), &backup::History::folder) > 0;
    });
    const auto writer = backup::find_live_writer(to_, strangers, "", wall_clock(), work_.stop);
    QUORATE_TRY(writer);
    if (*writer)
      return Error{Code::StoreInUse, "", format("{} is writing its own backups to {}", (*writer)->owner, url)};
    return sizes;
  }

  bool is_among(const Sizes& present, const Item& item) {
    const auto found = present.find(item.key);
    if (found == present.end()) return false;
    // Swift lists an object that is made of chunks as empty.
    if (item.size != 0 && found->second != 0 && found->second != item.size) {
      warn(format("{} was left as it is, though it has {} bytes there and {} in the source", item.key, found->second,
                  item.size));
    }
    return true;
  }

  Status transfer(const Item& item) {
    const auto sent = send(item.key);
    if (sent.failed_with(Code::NotFound)) {
      warn(item.key + " was removed from the source before its turn");
      return {};
    }
    QUORATE_TRY(sent);
    ++copied_;
    return {};
  }

  Status send(const std::string& key) {
    const auto source = from_.open(key);
    QUORATE_TRY(source);
    const auto sink = to_.create(key);
    QUORATE_TRY(sink);
    QUORATE_TRY(pour(**source, **sink, [&](int64_t bytes) {
      work_.tell("copying", done_ += bytes, total_);
      return work_.go_on();
    }));
    return (*sink)->finish();
  }

  Status settle_heartbeat(const backup::History& history) {
    const auto found = heartbeats_.find(history.folder());
    if (found == heartbeats_.end() || history.fulls.empty()) return {};
    const backup::Heartbeat& original = found->second;
    const auto present = backup::read_heartbeat(to_, history);
    if (!present.failed_with(Code::DamagedObject)) QUORATE_TRY(present);
    if (present && *present) {
      const backup::Heartbeat& there = **present;
      // That of a cluster is never touched, as when a copy is copied back.
      if (!is_at_rest(there) || (there.complete && there.complete->time >= original.complete->time)) return {};
    }
    return backup::write_heartbeat(to_, history,
                                   {.owner = original.owner, .epoch = original.epoch, .complete = original.complete});
  }

  static restore::Outcome end_of(const backup::Catalog& catalog, const std::vector<druid::Object>& others) {
    restore::Outcome end;
    for (const druid::Object& object : others) {
      if (object.last_revision >= end.revision) end = {object.last_revision, object.time};
    }
    for (const backup::History& history : catalog.histories) {
      const auto windows = backup::windows(history);
      if (!windows.empty()) end = {windows.back().to.revision, windows.back().to.time};
    }
    return end;
  }

  stores::Store& from_;
  stores::Store& to_;
  const Work& work_;
  std::map<std::string, backup::Heartbeat> heartbeats_;  // by their histories' folders
  std::vector<std::string> warnings_;
  int64_t copied_ = 0;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace

Result<api::JobReport> copy(const api::StoreAccess& from, const api::StoreAccess& to, const Work& work) {
  const auto source = stores::open_store(from.url, from.settings, work.stop);
  QUORATE_TRY(source);
  const auto target = stores::open_store(to.url, to.settings, work.stop);
  QUORATE_TRY(target);
  return Copier(**source, **target, work).run(from.url, to.url);
}

}  // namespace quorate::maintenance
