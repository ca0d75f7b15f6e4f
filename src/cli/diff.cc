#include <cstdio>

#include "backup/query/keys.h"
#include "cli/backups.h"
#include "cli/interruption.h"
#include "cli/target.h"
#include "cli/values.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

struct DiffArguments {
  TargetFlags target;
  MomentFlags from{.stem = "--from"};
  MomentFlags to;
  std::string prefix;
  bool with_values = false;
  ValueFlags values;
};

using Value = std::optional<std::string>;

const char* word_for(const query::Difference& difference) {
  if (!difference.before) return "created";
  return difference.after ? "changed" : "deleted";
}

Result<Value> value_of(const DiffArguments& arguments, const std::optional<query::Version>& version,
                       query::Values& values) {
  if (!version || !arguments.with_values) return Value();
  auto value = values.read(*version);
  QUORATE_TRY(value);
  return Value(*std::move(value));
}

json::object to_json(const DiffArguments& arguments, const query::Difference& difference, const Value& before,
                     const Value& after) {
  json::object entry{{"change", word_for(difference)}};
  add_key(entry, difference.key);
  const auto add_side = [&](const char* name, const std::optional<query::Version>& version, const Value& value) {
    if (!version) return;
    json::object side{{"modRevision", version->mod_revision}, {"size", version->size}};
    if (version->lease != 0) side["lease"] = api::hex_id(version->lease);
    if (value) arguments.values.add(side, difference.key, *value);
    entry[name] = std::move(side);
  };
  add_side("before", difference.before, before);
  add_side("after", difference.after, after);
  return entry;
}

Status show_differences(const DiffArguments& arguments, const std::vector<query::Difference>& differences,
                        query::Values& values) {
  ListPrinter printer(arguments.target.output);
  for (const query::Difference& difference : differences) {
    const auto before = value_of(arguments, difference.before, values);
    QUORATE_TRY(before);
    const auto after = value_of(arguments, difference.after, values);
    QUORATE_TRY(after);
    if (!arguments.target.output.is_text()) {
      printer.add(to_json(arguments, difference, *before, *after));
      continue;
    }
    const std::string lead = format("{}  ", word_for(difference));
    print(lead + fit(printable(difference.key), screen_width() - lead.size()));
    if (arguments.with_values)
      std::fputs(arguments.values.show_change(difference.key, *before, *after).c_str(), stdout);
  }
  if (!arguments.target.output.is_text()) printer.finish();
  return {};
}

Status run_diff(const DiffArguments& arguments) {
  const auto from = arguments.from.read();
  QUORATE_TRY(from);
  const auto to = arguments.to.read();
  QUORATE_TRY(to);
  if (*from == api::Moment()) return invalid_flag("give the first moment, with --from-revision or --from-time");
  const Interruption interruption;
  const auto target = Target::open(arguments.target, {.values = arguments.with_values}, interruption.token());
  QUORATE_TRY(target);
  query::Reader& reader = (*target)->reader();
  const auto first = reader.locate(*from);
  QUORATE_TRY(first);
  const auto last = reader.locate(*to);
  QUORATE_TRY(last);
  auto values = query::Values::create(reader.scratch());
  QUORATE_TRY(values);
  const auto differences = query::compare(reader, *first, *last, {from_printable(arguments.prefix), true}, *values);
  (*target)->pause();
  QUORATE_TRY(differences);
  QUORATE_TRY(show_differences(arguments, *differences, *values));
  const auto count = [&](std::string_view word) { return std::ranges::count(*differences, word, word_for); };
  remark(format("From {} to {}: {} created, {} changed, {} deleted.", (*target)->describe(*first),
                (*target)->describe(*last), count("created"), count("changed"), count("deleted")));
  return {};
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  return {"diff",
          "Show which keys differ between two moments of the backup.",
          Parameters{target_parameter(arguments->target.name)} + arguments->from.parameters("The first moment.") +
              arguments->to.parameters("The second moment; if omitted, the latest.") +
              Parameters{{"--prefix PREFIX", &arguments->prefix, "Only the keys under this."},
                         {"--values", &arguments->with_values, "Also show how the values differ."}} +
              arguments->values.parameters() + arguments->target.parameters(),
          [arguments] { return run_diff(*arguments); },
          {"quorate diff demo --from-time 30m --prefix /registry/configmaps/",
           "quorate diff s3://bucket/prefix --from-revision 41 --to-revision 50 --values"}};
}

}  // namespace quorate::cli
