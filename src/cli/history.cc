#include <cstdio>

#include "backup/query/keys.h"
#include "cli/backups.h"
#include "cli/interruption.h"
#include "cli/target.h"
#include "cli/values.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

struct HistoryArguments {
  TargetFlags target;
  std::string key;
  std::string since;
  bool with_values = false;
  ValueFlags values;
};

// Shows each version as it comes, since there may be millions.
class Chronicle {
 public:
  Chronicle(const HistoryArguments& arguments, Target& target)
      : arguments_(arguments), target_(target), printer_(arguments.target.output) {}

  void begin_epoch(int64_t epoch) { epoch_ = epoch; }

  void add(const merge::Change& change) {
    target_.pause();
    const merge::KeyValue& entry = change.entry;
    if (!arguments_.target.output.is_text()) {
      json::object item = json_of(change, epoch_);
      if (arguments_.with_values && !change.deleted) arguments_.values.add(item, entry.key, entry.value);
      printer_.add(std::move(item));
    } else {
      if (last_revision_ == 0) print_row("REVISION", "EPOCH", "TIME", "CHANGE", "SIZE");
      print_row(std::to_string(entry.mod_revision), epoch_ > 0 ? std::to_string(epoch_) : "-",
                change.time == Time() ? "-" : format_exact_time(change.time), verb_of(change),
                change.deleted ? "" : maintenance::describe_size(std::ssize(entry.value)));
      if (arguments_.with_values && !change.deleted)
        std::fputs(arguments_.values.show_change(entry.key, value_, entry.value).c_str(), stdout);
    }
    last_revision_ = entry.mod_revision;
    value_ = change.deleted ? std::nullopt : std::optional<std::string>(entry.value);
  }

  [[nodiscard]] bool empty() const { return last_revision_ == 0; }

  void finish() const {
    if (!arguments_.target.output.is_text()) return printer_.finish();
    if (empty() || value_ || !target_.cluster() || target_.reader().archive().plain_snapshot()) return;
    remark("\nTo bring it back:");
    remark_command(format("quorate restore {}{} --to-revision {} --only-deleted", arguments_.target.for_shell(),
                          flag_for_shell("--key", arguments_.key), last_revision_ - 1));
  }

 private:
  static void print_row(std::string_view revision, std::string_view epoch, std::string_view time, std::string_view verb,
                        std::string_view size) {
    std::string row = format("{:<12} {:<6} {:<25} {:<7} {}", revision, epoch, time, verb, size);
    print(row.erase(row.find_last_not_of(' ') + 1));
  }

  const HistoryArguments& arguments_;
  Target& target_;
  ListPrinter printer_;
  int64_t epoch_ = 0;
  int64_t last_revision_ = 0;
  std::optional<std::string> value_;
};

// It has not changed within the window, or it is misspelt.
Status add_present_version(query::Reader& reader, const std::string& key, Chronicle& chronicle) {
  const auto place = reader.locate({});
  QUORATE_TRY(place);
  auto values = query::Values::create(reader.scratch());
  QUORATE_TRY(values);
  const auto keys = query::read_keys(reader, *place, {key}, *values);
  QUORATE_TRY(keys);
  const query::Version& version = keys->begin()->second;
  const auto value = values->read(version);
  QUORATE_TRY(value);
  chronicle.add({{key, version.create_revision, version.mod_revision, version.version, *value, version.lease}});
  return {};
}

Status run_history(const HistoryArguments& arguments) {
  Target::Needs needs{.values = arguments.with_values};
  restore::Span span;
  if (!arguments.since.empty()) {
    const auto since = read_time_or_age("--since", arguments.since);
    QUORATE_TRY(since);
    span.from.to_time = needs.since = *since;
  }
  const Interruption interruption;
  const auto target = Target::open(arguments.target, needs, interruption.token());
  QUORATE_TRY(target);
  query::Reader& reader = (*target)->reader();
  if (needs.since && reader.archive().plain_snapshot())
    return invalid_flag("--since needs a backup, since a snapshot has no times");

  const std::string key = from_printable(arguments.key);
  Chronicle chronicle(arguments, **target);
  span.on_history = [&](const restore::Chain& chain) { chronicle.begin_epoch(chain.epoch); };
  QUORATE_TRY(reader.visit_changes(span, [&](const merge::Change& change) {
    if (change.entry.key == key) chronicle.add(change);
    return Status();
  }));
  if (chronicle.empty() && !needs.since) QUORATE_TRY(add_present_version(reader, key, chronicle));
  (*target)->pause();
  if (chronicle.empty())
    remark("No key of that name has changed since then. Without --since, its last change is shown.");
  chronicle.finish();
  return {};
}

}  // namespace

Command history_command() {
  const auto arguments = std::make_shared<HistoryArguments>();
  return {"history",
          "Show each change of one key that the backup holds.",
          Parameters{target_parameter(arguments->target.name),
                     {"KEY", &arguments->key, "The key; \\xNN stands for any byte.", true},
                     {"--since TIME", &arguments->since, "Only from this time, with its zone, or this long ago: 2h."},
                     {"--values", &arguments->with_values, "Also show how each change altered the value."}} +
              arguments->values.parameters() + arguments->target.parameters(),
          [arguments] { return run_history(*arguments); },
          {"quorate history demo /registry/deployments/shop/web --since 1h --values"}};
}

}  // namespace quorate::cli
