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

struct GetArguments {
  TargetFlags target;
  std::string key;
  bool is_prefix = false;
  bool keys_only = false;
  bool raw = false;
  MomentFlags moment{.stem = "--at"};
  ValueFlags values;
};

Status write_raw(const GetArguments& arguments, const std::string& key, const std::string& value) {
  if (arguments.values.hides(key, value)) return Error{Code::NotConfirmed, "", "it is a Secret: add --show-secrets"};
  if (screen_width() != std::string::npos && printable_lines(value) != value)
    return Error{Code::NotConfirmed, "", "its bytes could steer the terminal: send them to a file or a pipe"};
  if (std::fwrite(value.data(), 1, value.size(), stdout) == value.size() && std::fflush(stdout) == 0) return {};
  return Error{Code::FileError, "write the value", std::generic_category().message(errno)};
}

Status show_keys(const GetArguments& arguments, const query::Keys& keys, query::Values& values) {
  ListPrinter printer(arguments.target.output);
  for (const auto& [key, version] : keys) {
    const auto value = arguments.keys_only ? std::string() : values.read(version);
    QUORATE_TRY(value);
    if (arguments.raw) return write_raw(arguments, key, *value);
    if (!arguments.target.output.is_text()) {
      json::object entry;
      add_key(entry, key);
      entry.insert({{"createRevision", version.create_revision},
                    {"modRevision", version.mod_revision},
                    {"version", version.version},
                    {"size", version.size}});
      if (version.lease != 0) entry["lease"] = api::hex_id(version.lease);
      if (!arguments.keys_only) arguments.values.add(entry, key, *value);
      printer.add(std::move(entry));
    } else if (arguments.keys_only) {
      print(printable(key));
    } else {
      print(format("{}# {}", &key == &keys.begin()->first ? "" : "---\n", printable(key)));
      print(format("# version {}, of revision {}{}", version.version, version.mod_revision,
                   version.lease == 0 ? "" : ", with the lease " + api::hex_id(version.lease)));
      std::fputs(arguments.values.show(key, *value).c_str(), stdout);
    }
  }
  if (!arguments.target.output.is_text()) printer.finish();
  return {};
}

Status run_get(const GetArguments& arguments) {
  if (arguments.raw) {
    QUORATE_TRY(refuse_flags({{"--prefix", arguments.is_prefix},
                              {"--keys-only", arguments.keys_only},
                              {"--output", !arguments.target.output.is_text()}},
                             "does not go with --raw, which writes one value"));
  }
  const auto moment = arguments.moment.read();
  QUORATE_TRY(moment);
  const Interruption interruption;
  const auto target = Target::open(arguments.target, {.values = true}, interruption.token());
  QUORATE_TRY(target);
  query::Reader& reader = (*target)->reader();
  const auto place = reader.locate(*moment);
  QUORATE_TRY(place);
  auto values = query::Values::create(reader.scratch());
  QUORATE_TRY(values);
  const auto keys = query::read_keys(reader, *place, {from_printable(arguments.key), arguments.is_prefix}, *values);
  (*target)->pause();
  QUORATE_TRY(keys);
  remark(format("As at {}:", (*target)->describe(*place)));
  return show_keys(arguments, *keys, *values);
}

}  // namespace

Command get_command() {
  const auto arguments = std::make_shared<GetArguments>();
  return {"get",
          "Show keys and their values as they were at any moment, from the backup.",
          Parameters{target_parameter(arguments->target.name),
                     {"KEY", &arguments->key, "The key; \\xNN stands for any byte.", true},
                     {"--prefix", &arguments->is_prefix, "Each key that begins with KEY."},
                     {"--keys-only", &arguments->keys_only, "Without the values."},
                     {"--raw", &arguments->raw, "Only the value's own bytes, for a pipe or a file."}} +
              arguments->moment.parameters("The moment to show; if omitted, the latest.") +
              arguments->values.parameters() + arguments->target.parameters(),
          [arguments] { return run_get(*arguments); },
          {"quorate get demo /registry/configmaps/shop/settings --at-time 10m",
           "quorate get ./snapshot.db /app/ --prefix --keys-only",
           "quorate get demo /app/logo --at-revision 41 --raw > logo.png"}};
}

}  // namespace quorate::cli
