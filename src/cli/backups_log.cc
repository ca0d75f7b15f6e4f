#include <algorithm>
#include <memory>

#include "backup/restore/inspect.h"
#include "cli/backups.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "cli/words.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

// One range delete can take a million keys.
constexpr int64_t kMostKeysOfARevision = 10;

struct BackupsLogArguments {
  std::string target;
  std::string prefix;
  bool deletes = false;
  std::string since;
  std::string history;
  StoreFlags store;
  KubectlFlags kubectl;
  Output output;
};

// Keys are any bytes, and must not steer the terminal.
std::string printable(std::string_view key) {
  std::string text;
  for (const char letter : key) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '\\';
    text += is_plain ? std::string(1, letter) : format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return text;
}

const char* verb_of(const merge::Change& change) {
  return change.deleted ? "delete" : change.entry.version == 1 ? "create" : "update";
}

json::value to_json(const merge::Change& change) {
  json::object entry{{"revision", change.entry.mod_revision},
                     {"time", format_exact_time(change.time)},
                     {"change", verb_of(change)},
                     {"key", printable(change.entry.key)}};
  if (entry["key"].as_string() != change.entry.key) entry["keyBase64"] = base64_encode(change.entry.key);
  if (!change.deleted) entry["size"] = change.entry.value.size();
  return entry;
}

class Table {
 public:
  void add(const merge::Change& change) {
    const int64_t revision = change.entry.mod_revision;
    if (first_ == 0) {
      first_ = revision;
      print_row("REVISION", "TIME", "CHANGE", "KEY");
    }
    if (revision != last_) end_revision();
    last_ = revision;
    if (++keys_ > kMostKeysOfARevision) return;
    print_row(std::to_string(revision), format_exact_time(change.time), verb_of(change), printable(change.entry.key));
  }

  void end_revision() {
    if (keys_ > kMostKeysOfARevision) print_row("", "", "", format("and {} more", keys_ - kMostKeysOfARevision));
    keys_ = 0;
  }

  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t last() const { return last_; }

 private:
  static void print_row(std::string_view revision, std::string_view time, std::string_view verb, std::string_view key) {
    print(format("{:<12} {:<25} {:<7} {}", revision, time, verb, key));
  }

  int64_t first_ = 0;
  int64_t last_ = 0;
  int64_t keys_ = 0;  // of the last revision
};

std::string restore_line(const BackupsLogArguments& arguments, int64_t revision) {
  std::string line = "  quorate restore";
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) line += format(" {} {}", flag, for_shell(value));
  };
  if (is_store(arguments.target)) {
    add("--from", arguments.target);
    add("--credentials-dir", arguments.store.credentials_directory);
    add("--keys-dir", arguments.store.keys_directory);
    add("--history", arguments.history);
    line += " --data-dir DIR";
  } else {
    line += " " + arguments.target;
    add("-n", arguments.kubectl.ns);
    add("--context", arguments.kubectl.context);
    add("--kubeconfig", arguments.kubectl.kubeconfig);
    add("--prefix", arguments.prefix);
  }
  return line + format(" --to-revision {}", revision);
}

void advise(const BackupsLogArguments& arguments, const Table& table) {
  if (table.first() == 0) {
    remark("No change in the deltas matches.");
    return;
  }
  remark(format("\nTo undo a change, restore the revision before it. For {}:\n{}",
                table.first() == table.last() ? "this one" : "the last of these",
                restore_line(arguments, table.last() - 1)));
  if (table.first() != table.last()) remark("For all of them:\n" + restore_line(arguments, table.first() - 1));
}

Result<api::StoreAccess> find_store(const BackupsLogArguments& arguments, const std::stop_token& stop) {
  if (is_store(arguments.target)) return arguments.store.read(arguments.target);
  const auto cluster = find_target(arguments.kubectl, arguments.target, stop);
  QUORATE_TRY(cluster);
  return store_of(*cluster, arguments.store);
}

Status show_log(const BackupsLogArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  restore::Span span{.history = arguments.history};
  if (!arguments.since.empty()) {
    const auto age = parse_duration(arguments.since);
    const auto since = age ? wall_clock() - *age : read_time("--since", arguments.since);
    QUORATE_TRY(since);
    span.from.to_time = *since;
  }
  const Interruption interruption;
  const auto store = find_store(arguments, interruption.token());
  QUORATE_TRY(store);

  Table table;
  ListPrinter printer(arguments.output);
  const auto show = [&](const merge::Change& change) -> Status {
    if (!change.entry.key.starts_with(arguments.prefix) || (arguments.deletes && !change.deleted)) return {};
    arguments.output.is_text() ? table.add(change) : printer.add(to_json(change));
    return {};
  };
  const auto warnings = restore::visit_changes(*store, span, show, interruption.token());
  QUORATE_TRY(warnings);
  arguments.output.is_text() ? table.end_revision() : printer.finish();
  for (const std::string& warning : *warnings) remark("Warning: " + warning);
  if (arguments.output.is_text()) advise(arguments, table);
  return {};
}

}  // namespace

Command log_command() {
  const auto arguments = std::make_shared<BackupsLogArguments>();
  return {"log",
          "Show the changes that the deltas hold, to find the moment to go back to.",
          Parameters{target_parameter(arguments->target),
                     {"--prefix PREFIX", &arguments->prefix, "Only the keys under this."},
                     {"--deletes", &arguments->deletes, "Only deletions."},
                     {"--since TIME", &arguments->since, "Only from this time, with its zone, or this long ago: 2h."},
                     {"--history ID", &arguments->history, "Those of this etcd cluster ID; if omitted, the newest."}} +
              arguments->store.parameters() + arguments->kubectl.parameters() + arguments->output.parameters(),
          [arguments] { return show_log(*arguments); },
          {"quorate backups log demo --prefix /registry/secrets/ --deletes",
           "quorate backups log s3://bucket/prefix --since 2h"}};
}

}  // namespace quorate::cli
