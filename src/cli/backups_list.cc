#include <algorithm>
#include <memory>

#include "backup/format/catalog.h"
#include "backup/maintenance/work.h"
#include "backup/restore/inspect.h"
#include "cli/backups.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

using restore::History;
using restore::Piece;

struct BackupsListArguments {
  std::string target;
  bool all = false;
  StoreFlags store;
  KubectlFlags kubectl;
  Output output;
};

struct Listing {
  History history;
  std::optional<backup::Verification> verified;
};

// Only a catalog tells of verifications.
Result<std::vector<Listing>> read_listings(const api::StoreAccess& access, const std::stop_token& stop) {
  auto histories = restore::describe(access, default_scratch_directory(), restore::Detail::EveryObject, stop);
  QUORATE_TRY(histories);
  backup::Catalog catalog;
  if (std::ranges::count(*histories, restore::Format::Quorate, &History::format) > 0) {
    const auto store = stores::open_store(access.url, access.settings, stop);
    QUORATE_TRY(store);
    auto read = backup::read_catalog(**store);
    QUORATE_TRY(read);
    catalog = *std::move(read);
  }
  std::vector<Listing> listings;
  for (History& history : *histories) {
    Listing& listing = listings.emplace_back(Listing{std::move(history)});
    const std::vector<Piece>& pieces = listing.history.pieces;
    for (const backup::History& folder : catalog.histories) {
      if (pieces.empty() || folder.verifications.empty() || !pieces.front().key.starts_with(folder.folder())) continue;
      listing.verified = folder.verifications.back();
    }
  }
  return listings;
}

const char* name_of(restore::Format kind) {
  return kind == restore::Format::Quorate ? "quorate" : kind == restore::Format::Druid ? "etcd-druid" : "snapshot";
}

json::object to_json(int64_t revision, Time time) {
  json::object point{{"revision", revision}};
  if (time != Time()) point["time"] = format_exact_time(time);
  return point;
}

json::value to_json(const Listing& listing) {
  const History& history = listing.history;
  json::object entry{{"format", name_of(history.format)}};
  if (!history.id.empty()) entry["history"] = history.id;
  if (history.epoch > 0) entry["epoch"] = history.epoch;
  json::array windows;
  for (const auto& [from, to] : history.windows) {
    windows.push_back(json::object{{"from", to_json(from.revision, from.time)}, {"to", to_json(to.revision, to.time)}});
  }
  entry["restorable"] = std::move(windows);
  if (const auto& verified = listing.verified) {
    json::object point = to_json(verified->revision, verified->time);
    point["took"] = format_duration(verified->took);
    entry["lastVerified"] = std::move(point);
  }
  json::array objects;
  for (const Piece& piece : history.pieces) {
    json::object object = to_json(piece.last_revision, piece.time);
    if (!piece.full) object["firstRevision"] = piece.first_revision;
    object["kind"] = piece.full ? "full" : "delta";
    object["size"] = piece.size;
    object["key"] = piece.key;
    objects.push_back(std::move(object));
  }
  entry["objects"] = std::move(objects);
  return entry;
}

std::string describe(const api::Point& point) {
  if (point.time == Time()) return format("revision {}", point.revision);
  return format("revision {} ({})", point.revision, format_time(point.time));
}

// A row for each full, and one for each run of deltas that has no gap.
void print_pieces(const std::vector<Piece>& pieces, bool each) {
  std::vector<std::vector<std::string>> rows{{"", "KIND", "REVISIONS", "UP TO", "SIZE", each ? "KEY" : ""}};
  for (auto next = pieces.begin(); next != pieces.end();) {
    Piece run = *next++;
    int64_t count = 1;
    for (; !each && !run.full && next != pieces.end() && !next->full && next->first_revision <= run.last_revision + 1;
         ++next, ++count) {
      run.last_revision = next->last_revision;
      run.time = std::max(run.time, next->time);
      run.size += next->size;
    }
    rows.push_back({"", run.full ? "full" : maintenance::count_of(count, "delta"),
                    run.full ? format("{}", run.last_revision) : format("{}-{}", run.first_revision, run.last_revision),
                    run.time == Time() ? "-" : format_time(run.time), maintenance::describe_size(run.size),
                    each ? run.key : ""});
  }
  if (!pieces.empty()) print_table(rows);
}

void print_listing(const Listing& listing, bool each, std::string_view remark) {
  const History& history = listing.history;
  if (history.format == restore::Format::Quorate) {
    print(format("History {}{}{}", history.id, history.epoch > 0 ? format(" of epoch {}", history.epoch) : "", remark));
  } else {
    print(format("{}{}", history.format == restore::Format::Druid ? "etcd-druid's backups" : "A snapshot", remark));
  }
  print_pieces(history.pieces, each);
  if (history.windows.empty()) print("Not restorable: it has no full snapshot.");
  for (const auto& [from, to] : history.windows) {
    const bool stands_alone = from == to && history.windows.size() > 1;
    print(stands_alone ? format("Restorable at {}.", describe(from))
                       : format("Restorable from {} to {}.", describe(from), describe(to)));
  }
  if (!history.windows.empty()) {
    const int64_t reached = history.windows.back().to.revision;
    const int64_t known =
        std::max(history.pieces.back().last_revision, history.heartbeat ? history.heartbeat->revision : 0);
    if (known > reached) print(format("Revisions {} to {} are lost: an object is missing.", reached + 1, known));
  }
  if (const auto& verified = listing.verified) {
    print(format("Last verified at {}: revision {}, in {}.", format_time(verified->time), verified->revision,
                 format_duration(verified->took)));
  } else if (history.format == restore::Format::Quorate) {
    print("Never verified.");
  }
}

Status list_store(const BackupsListArguments& arguments, const api::StoreAccess& store, const std::stop_token& stop) {
  const auto listings = read_listings(store, stop);
  QUORATE_TRY(listings);
  if (!arguments.output.is_text()) {
    ListPrinter printer(arguments.output);
    for (const Listing& listing : *listings) printer.add(to_json(listing));
    printer.finish();
  }
  if (listings->empty()) return Error{Code::NoBackup, "", store.url + " holds no backup"};
  if (!arguments.output.is_text()) return {};
  for (const Listing& listing : *listings) {
    if (&listing != &listings->front()) print("");
    print_listing(listing, arguments.all, listings->size() > 1 && &listing == &listings->back() ? " (the newest)" : "");
  }
  return {};
}

// What the operator last heard, for a store that is out of reach from here.
Status list_status(const BackupsListArguments& arguments, const Cluster& cluster, const Error& obstacle) {
  const json::value& status = json::at(cluster.object(), "/status/backup");
  if (json::at(status, "/restorable").is_null()) return obstacle;
  remark(format("The objects cannot be listed from here: {}.", obstacle.message()));
  if (!arguments.output.is_text()) {
    json::object entry{{"format", name_of(restore::Format::Quorate)}};
    entry["restorable"].emplace_array().push_back(json::at(status, "/restorable"));
    if (const json::value& verified = json::at(status, "/lastVerified"); !verified.is_null()) {
      entry["lastVerified"] = verified;
    }
    ListPrinter printer(arguments.output);
    printer.add(std::move(entry));
    printer.finish();
    return {};
  }
  const auto point = [&](const std::string& path) {
    return format("revision {} ({})", json::integer(status, path + "/revision"), json::text(status, path + "/time"));
  };
  print(format("The status of {}, as of {}:", cluster.title(), json::text(status, "/updatedAt")));
  print(format("Restorable from {} to {}.", point("/restorable/from"), point("/restorable/to")));
  if (!json::at(status, "/lastVerified").is_null()) print(format("Last verified: {}.", point("/lastVerified")));
  return {};
}

Status list(const BackupsListArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  const Interruption interruption;
  if (is_store(arguments.target)) {
    const auto store = arguments.store.read(arguments.target);
    QUORATE_TRY(store);
    return list_store(arguments, *store, interruption.token());
  }
  const auto cluster = find_target(arguments.kubectl, arguments.target, interruption.token());
  QUORATE_TRY(cluster);
  const auto store = store_of(*cluster, arguments.store);
  if (store.failed_with(Code::StoreUnreachable)) return list_status(arguments, *cluster, store.error());
  Status listed = store ? list_store(arguments, *store, interruption.token()) : store.error();
  // Only a volume is out of reach by its nature, so any other store still fails, after what the status tells.
  if (listed.failed_with(Code::StoreUnreachable) && list_status(arguments, *cluster, listed.error())) {
    return Error{Code::StoreUnreachable, "", ""};
  }
  return listed;
}

}  // namespace

Command list_command() {
  const auto arguments = std::make_shared<BackupsListArguments>();
  return {
      "list",
      "Show what a store holds, and which moments can be restored.",
      Parameters{target_parameter(arguments->target), {"--all", &arguments->all, "Show each object, with its key."}} +
          arguments->store.parameters() + arguments->kubectl.parameters() + arguments->output.parameters(),
      [arguments] { return list(*arguments); },
      {"quorate backups list demo", "quorate backups list s3://bucket/prefix -o json"}};
}

}  // namespace quorate::cli
