#include <algorithm>
#include <array>

#include "api/codec.h"
#include "backup/query/usage.h"
#include "cli/backups.h"
#include "cli/interruption.h"
#include "cli/target.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

using maintenance::count_of;
using maintenance::describe_size;
using query::Figures;
using query::kRegistry;
using Rows = std::vector<std::vector<std::string>>;

struct TopArguments {
  TargetFlags target;
  MomentFlags moment{.stem = "--at"};
  std::string since = "1h";
  std::string prefix;
  int rows = 12;
};

// Nothing in a plain snapshot.
std::optional<Duration> span_of(const query::Usage& usage) {
  if (!usage.from.time || !usage.to.time) return std::nullopt;
  return std::max<Duration>(*usage.to.time - *usage.from.time, 1s);
}

double per_second(int64_t count, Duration span) {
  return static_cast<double>(count) / std::chrono::duration<double>(span).count();
}

// Such as 950, 12k or 2.1M.
std::string rough_count(int64_t count) {
  if (count < 10'000) return std::to_string(count);
  return count < 1'000'000 ? format("{}k", count / 1000) : format("{:.1f}M", static_cast<double>(count) / 1e6);
}

std::string rate_of(const query::Usage& usage, int64_t writes) {
  const auto span = span_of(usage);
  if (!span || writes == 0) return rough_count(writes);
  const double rate = per_second(writes, *span);
  return rate < 0.1 ? "<0.1" : format("{:.{}f}", rate, rate < 10 ? 1 : 0);
}

std::string bar_of(int64_t part, int64_t whole) {
  constexpr int64_t kCells = 6;
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const int64_t eighths = part <= 0 ? 0 : std::max<int64_t>(part * kCells * 8 / whole, 1);
  std::string bar;
  for (int64_t cell = 0; cell < eighths / 8; ++cell) bar += "█";
  return bar + kEighths.at(eighths % 8);
}

// Each row has its own scale, so that it shows when its writes began.
std::string sparkline_of(const Figures& figures) {
  constexpr std::array kHeights{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const int64_t most = std::max<int64_t>(std::ranges::max(figures.writes_by_slot), 1);
  std::string line;
  for (const int64_t writes : figures.writes_by_slot) line += kHeights.at((writes * 8 + most - 1) / most);
  return line;
}

void print_summary(const std::string& title, const query::Usage& usage, int64_t quota) {
  const Figures& total = usage.total;
  print_prose(title, 2);
  print_prose(format("{} in {}, and {} in {}", describe_size(total.bytes), count_of(total.keys, "key"),
                     describe_size(total.dead_bytes), count_of(total.dead_revisions, "dead revision")),
              2);
  if (quota <= 0) return;
  std::string line = format("The quota is {}", describe_size(quota));
  if (usage.database.size > 0) {
    line = format("The database takes {} of a quota of {}, with {} in use", describe_size(usage.database.size),
                  describe_size(quota), describe_size(usage.database.size_in_use));
  }
  const auto left = usage.time_until(quota);
  if (span_of(usage))
    line += left ? format(". At this rate it is full in {}", rough_duration(*left)) : ". It is not growing";
  print_prose(line + ".", 2);
}

void print_groups(const query::Usage& usage) {
  const auto span = span_of(usage);
  // Kubernetes's keys all begin alike, and the room is needed.
  const bool is_registry =
      std::ranges::all_of(usage.groups, [](const query::Group& it) { return it.prefix.starts_with(kRegistry); });
  Rows rows{{is_registry ? format("UNDER {}", kRegistry) : "PREFIX", "KEYS", "SIZE", "", "DEAD",
             span ? "W/S" : "WRITES", "GROWTH", span ? "LAST " + rough_duration(*span) : ""}};
  for (const query::Group& group : usage.groups) {
    const Figures& it = group.figures;
    std::string name = group.name().substr(is_registry ? kRegistry.size() : 0);
    rows.push_back({name.erase(0, name.find_first_not_of(' ')), rough_count(it.keys), describe_size(it.bytes),
                    bar_of(it.bytes, usage.total.bytes), rough_count(it.dead_revisions), rate_of(usage, it.writes),
                    signed_size(it.growth), sparkline_of(it)});
  }
  print("");
  print_columns(rows, "<>><>>><");
}

void print_rankings(const query::Usage& usage) {
  Rows hottest{{span_of(usage) ? "W/S" : "WRITES", "HOTTEST KEYS"}};
  for (const query::Ranked& it : usage.hottest) hottest.push_back({rate_of(usage, it.amount), printable(it.key)});
  Rows largest{{"SIZE", "LARGEST KEYS"}};
  for (const query::Ranked& it : usage.largest) largest.push_back({describe_size(it.amount), printable(it.key)});
  Rows rows;
  for (const Rows* part : {&hottest, &largest}) {
    if (part->size() == 1) continue;
    rows.emplace_back();
    rows.insert(rows.end(), part->begin(), part->end());
  }
  print_columns(rows, "><");
  if (usage.leases == 0) return;
  print(format("\n{} with {}:", count_of(usage.leases, "lease"), count_of(usage.leased_keys, "key")));
  rows = {{"KEYS", "SIZE", "TTL", "LEASE", "SUCH AS"}};
  for (const query::LeaseUse& it : usage.fullest_leases) {
    rows.push_back({rough_count(it.keys), describe_size(it.bytes),
                    it.ttl > 0 ? rough_duration(std::chrono::seconds(it.ttl)) : "-", api::hex_id(it.id),
                    printable(it.example)});
  }
  print_columns(rows, ">>><<");
}

json::object to_json(const query::Usage& usage, const Figures& it) {
  json::object figures{{"keys", it.keys},
                       {"bytes", it.bytes},
                       {"deadRevisions", it.dead_revisions},
                       {"deadBytes", it.dead_bytes},
                       {"writes", it.writes},
                       {"growth", it.growth},
                       {"writesOverTime", json::array(it.writes_by_slot.begin(), it.writes_by_slot.end())}};
  if (const auto span = span_of(usage)) figures["writesPerSecond"] = per_second(it.writes, *span);
  return figures;
}

json::array to_json(const std::vector<query::Ranked>& ranking, const char* amount) {
  json::array entries;
  for (const query::Ranked& it : ranking) {
    json::object entry{{amount, it.amount}};
    add_key(entry, it.key);
    entries.push_back(std::move(entry));
  }
  return entries;
}

json::object to_json(const query::Usage& usage, int64_t quota) {
  json::object document{
      {"at", json_of(usage.to)}, {"compacted", usage.compacted}, {"total", to_json(usage, usage.total)}};
  if (span_of(usage)) document["since"] = json_of(usage.from);
  json::array groups;
  for (const query::Group& group : usage.groups) {
    json::object entry{{"prefix", printable(group.prefix)}, {"rest", group.is_rest}};
    for (const auto& [name, figure] : to_json(usage, group.figures)) entry[name] = figure;
    groups.push_back(std::move(entry));
  }
  document["prefixes"] = std::move(groups);
  document["hottest"] = to_json(usage.hottest, "writes");
  document["largest"] = to_json(usage.largest, "bytes");
  json::array leases;
  for (const query::LeaseUse& it : usage.fullest_leases) {
    leases.push_back(json::object{{"id", api::hex_id(it.id)},
                                  {"ttl", it.ttl},
                                  {"keys", it.keys},
                                  {"bytes", it.bytes},
                                  {"example", printable(it.example)}});
  }
  document["leases"] =
      json::object{{"count", usage.leases}, {"keys", usage.leased_keys}, {"fullest", std::move(leases)}};
  if (usage.database.size > 0)
    document.insert({{"dbSize", usage.database.size}, {"dbSizeInUse", usage.database.size_in_use}});
  if (quota > 0) document["quota"] = quota;
  if (const auto left = usage.time_until(quota)) document["secondsUntilQuota"] = *left / 1s;
  return document;
}

int64_t quota_of(const Target& target, const query::Usage& usage) {
  if (usage.database.quota > 0 || !target.cluster()) return usage.database.quota;
  std::vector<std::string> invalid;
  const api::EtcdCluster cluster = api::read_cluster(target.cluster()->object(), invalid);
  return (cluster.status.last_known_good ? cluster.status.last_known_good->spec : cluster.spec).quota().bytes;
}

Status run_top(const TopArguments& arguments) {
  const auto moment = arguments.moment.read();
  QUORATE_TRY(moment);
  const auto span = parse_duration(arguments.since);
  if (!span || *span <= 0s)
    return invalid_flag(format("--since '{}' is not a length of time, such as 30m or 2d", arguments.since));
  if (arguments.rows < 1 || arguments.rows > 1000) return invalid_flag("--rows must be from 1 to 1000");
  const Interruption interruption;
  const auto target = Target::open(arguments.target, {}, interruption.token());
  QUORATE_TRY(target);
  const auto rows = static_cast<size_t>(arguments.rows);
  const auto usage =
      query::measure((*target)->reader(), {*moment, *span, from_printable(arguments.prefix), rows, (rows + 3) / 4});
  (*target)->pause();
  QUORATE_TRY(usage);
  // A part of the keys does not tell when the whole is full.
  const int64_t quota = arguments.prefix.empty() ? quota_of(**target, *usage) : 0;
  if (!arguments.target.output.is_text()) {
    arguments.target.output.print(to_json(*usage, quota));
    return {};
  }
  print_summary(format("{} at {}", printable(arguments.target.name), (*target)->describe(usage->to)), *usage, quota);
  if (!usage->groups.empty()) print_groups(*usage);
  print_rankings(*usage);
  return {};
}

}  // namespace

Command top_command() {
  const auto arguments = std::make_shared<TopArguments>();
  return {"top",
          "Show what fills the database and what writes to it, by prefix, from the backup.",
          Parameters{target_parameter(arguments->target.name),
                     {"--since DURATION", &arguments->since, "Over how long a time writes and growth are counted."},
                     {"--prefix PREFIX", &arguments->prefix, "Only the keys under this."},
                     {"--rows N", &arguments->rows, "The most prefixes to show, and four times the most keys."}} +
              arguments->moment.parameters("The moment to show; if omitted, the latest.") +
              arguments->target.parameters(),
          [arguments] { return run_top(*arguments); },
          {"quorate top demo", "quorate top demo --at-time 2026-01-31T03:00:00Z --since 10m",
           "quorate top ./snapshot.db --prefix /registry/events/"}};
}

}  // namespace quorate::cli
