#include <algorithm>
#include <memory>
#include <set>

#include "cli/backups.h"
#include "cli/interruption.h"
#include "cli/target.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

// One range delete can take a million keys.
constexpr int64_t kMostKeysOfARevision = 10;

constexpr size_t kMostSuggested = 5;

struct BackupsLogArguments {
  TargetFlags target;
  std::string prefix;
  bool deletes = false;
  std::string since;
};

// What would select these keys in a restore: each of a few, or else the prefix that they share.
class Selection {
 public:
  void add(std::string_view key) {
    if (keys_.empty()) shared_ = key;
    shared_.resize(std::ranges::mismatch(shared_, key).in1 - shared_.begin());
    if (keys_.size() <= kMostSuggested) keys_.emplace(key);
  }

  // Empty if they are many, and share nothing.
  [[nodiscard]] std::string flags() const {
    const size_t slash = shared_.rfind('/');
    if (keys_.size() > kMostSuggested)
      return flag_for_shell("--prefix", printable(slash == std::string::npos ? shared_ : shared_.substr(0, slash + 1)));
    std::string words;
    for (const std::string& key : keys_) words += flag_for_shell("--key", printable(key));
    return words;
  }

 private:
  std::set<std::string> keys_;
  std::string shared_;
};

class Table {
 public:
  // An earlier epoch's changes are not undone along with this one's.
  void begin_epoch(int64_t epoch) { next_epoch_ = epoch; }

  void add(const merge::Change& change) {
    const int64_t revision = change.entry.mod_revision;
    if (first == 0) print_row("REVISION", "TIME", "CHANGE", "KEY");
    if (revision != last || next_epoch_) {
      end_revision();
      last_keys = {};
    }
    if (const auto epoch = std::exchange(next_epoch_, std::nullopt); epoch || first == 0) {
      if (first != 0) print(epoch > 0 ? format("Epoch {}:", epoch.value_or(0)) : "The next history:");
      first = revision;
      all_keys = {};
    }
    last = revision;
    last_keys.add(change.entry.key);
    all_keys.add(change.entry.key);
    if (++keys_ > kMostKeysOfARevision) return;
    print_row(std::to_string(revision), format_exact_time(change.time), verb_of(change), printable(change.entry.key));
  }

  void end_revision() {
    if (keys_ > kMostKeysOfARevision) print_row("", "", "", format("and {} more", keys_ - kMostKeysOfARevision));
    keys_ = 0;
  }

  // Of the last epoch that had any.
  int64_t first = 0;
  int64_t last = 0;
  Selection all_keys;
  Selection last_keys;

 private:
  static void print_row(std::string_view revision, std::string_view time, std::string_view verb, std::string_view key) {
    const std::string lead = format("{:<12} {:<25} {:<7} ", revision, time, verb);
    print(lead + fit(key, screen_width() - std::min(screen_width(), lead.size())));
  }

  std::optional<int64_t> next_epoch_;
  int64_t keys_ = 0;  // of the last revision
};

std::string restore_line(const BackupsLogArguments& arguments, const Selection& keys, int64_t revision) {
  const TargetFlags& target = arguments.target;
  if (is_store(target.name)) {
    return format("quorate restore --from {}{} --data-dir DIR --to-revision {}", target.for_shell(),
                  flag_for_shell("--history", target.history), revision);
  }
  std::string selection = arguments.deletes ? keys.flags() : "";
  if (selection.empty()) selection = flag_for_shell("--prefix", arguments.prefix);
  if (selection.empty() && arguments.deletes) selection = " --prefix PREFIX";
  return format("quorate restore {}{} --to-revision {}{}", target.for_shell(), selection, revision,
                arguments.deletes ? " --only-deleted" : "");
}

void advise(const BackupsLogArguments& arguments, const Table& table) {
  if (table.first == 0) return remark("No change in the deltas matches.");
  const bool brings_back = arguments.deletes && !is_store(arguments.target.name);
  remark(format("\n{} For {}:",
                brings_back ? "This brings back what is missing, and touches nothing else."
                            : "To undo a change, restore the revision before it.",
                table.first == table.last ? "this one" : "the last of these"));
  remark_command(restore_line(arguments, table.last_keys, table.last - 1));
  if (table.first == table.last) return;
  remark("For all of them:");
  remark_command(restore_line(arguments, table.all_keys, table.first - 1));
}

Status show_log(const BackupsLogArguments& arguments) {
  const Output& output = arguments.target.output;
  Target::Needs needs{.backup = true};
  restore::Span span;
  if (!arguments.since.empty()) {
    const auto since = read_time_or_age("--since", arguments.since);
    QUORATE_TRY(since);
    span.from.to_time = needs.since = *since;
  }
  const Interruption interruption;
  const auto target = Target::open(arguments.target, needs, interruption.token());
  QUORATE_TRY(target);

  Table table;
  ListPrinter printer(output);
  int64_t epoch = 0;
  span.history = (*target)->reader().options().history;
  span.progress = (*target)->reader().options().progress;
  span.on_history = [&](const restore::Chain& chain) { table.begin_epoch(epoch = chain.epoch); };
  const std::string prefix = from_printable(arguments.prefix);
  const auto show = [&](const merge::Change& change) -> Status {
    if (interruption.token().stop_requested()) return Error{Code::Cancelled, "", "interrupted"};
    if (!change.entry.key.starts_with(prefix) || (arguments.deletes && !change.deleted)) return {};
    (*target)->pause();
    output.is_text() ? table.add(change) : printer.add(json_of(change, epoch));
    return {};
  };
  const auto warnings = restore::visit_changes((*target)->reader().archive(), span, show);
  (*target)->pause();
  QUORATE_TRY(warnings);
  output.is_text() ? table.end_revision() : printer.finish();
  for (const std::string& warning : *warnings) remark("Warning: " + warning);
  if (output.is_text()) advise(arguments, table);
  return {};
}

}  // namespace

Command log_command() {
  const auto arguments = std::make_shared<BackupsLogArguments>();
  return {"log",
          "Show the changes that the deltas hold, to find the moment to go back to.",
          Parameters{target_parameter(arguments->target.name),
                     {"--prefix PREFIX", &arguments->prefix, "Only the keys under this."},
                     {"--deletes", &arguments->deletes, "Only deletions."},
                     {"--since TIME", &arguments->since, "Only from this time, with its zone, or this long ago: 2h."},
                     {"--history ID", &arguments->target.history, "Only those of this etcd cluster ID."}} +
              arguments->target.parameters(),
          [arguments] { return show_log(*arguments); },
          {"quorate backups log demo --prefix /registry/secrets/ --deletes",
           "quorate backups log s3://bucket/prefix --since 2h"}};
}

}  // namespace quorate::cli
