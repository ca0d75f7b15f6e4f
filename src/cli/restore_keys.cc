#include "cli/restore_keys.h"

#include "cli/console.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::cli {
namespace {

// A prompt must not scroll away.
constexpr size_t kMostInAPrompt = 15;

json::array as_written(const std::vector<std::string>& typed) {
  json::array texts;
  for (const std::string& text : typed) texts.emplace_back(printable(from_printable(text)));
  return texts;
}

void list_keys(const json::value& task, const char* kind, std::string_view word, size_t most,
               void (*say)(std::string_view)) {
  const json::value& list = json::at(task, format("/status/keys/{}", kind));
  const json::array& keys = json::items(list, "/keys");
  const size_t shown = std::min(most, keys.size());
  for (size_t index = 0; index < shown; ++index)
    say(format("{:<10} {}", word, printable_lines(json::text(keys[index], ""))));
  const int64_t more = json::integer(list, "/count") - static_cast<int64_t>(shown);
  if (more > 0) say(format("{:<10} {} {}", word, more, shown > 0 ? "more" : "keys"));
}

void list_changes(const json::value& task, size_t most, void (*say)(std::string_view)) {
  list_keys(task, "put", "put", most, say);
  list_keys(task, "overwritten", "overwrite", most, say);
  list_keys(task, "deleted", "delete", most, say);
}

bool changes_anything(const json::value& task) {
  const auto count = [&](const char* kind) { return json::integer(task, format("/status/keys/{}/count", kind)); };
  return count("put") + count("overwritten") + count("deleted") > 0;
}

Result<json::value> run(const Cluster& cluster, std::string_view kind, json::object request) {
  auto task = cluster.create_task(kind, std::move(request));
  QUORATE_TRY(task);
  remark(format("etcdtask/{} created", kube::name_of(*task)));
  return cluster.follow(*std::move(task));
}

// `task` has ended.
Status report(const json::value& task, const TaskFlags& flags, bool dry_run) {
  if (!flags.output.is_text()) flags.output.print(task);
  QUORATE_TRY(outcome_of(task));
  if (!flags.output.is_text()) return {};
  if (dry_run) list_changes(task, SIZE_MAX, print);
  list_keys(task, "left", "left", SIZE_MAX, print);
  print_prose(json::text(task, "/status/message"));
  return {};
}

std::string consequence_of(const Cluster& cluster, const KeyFlags& flags, const KeyRestore& restore) {
  if (flags.only_deleted) {
    return format("This brings back the missing keys in {}, as they were at {}. No other key is touched.",
                  cluster.title(), restore.source);
  }
  return format(
      "This makes {} in {} what they were at {}.\nKeys there that were made since are deleted, and values that were "
      "written since are overwritten. Other keys stay, and the cluster goes on serving.",
      flags.prefixes.size() == 1 && flags.keys.empty()
          ? format("the keys under '{}'", printable_lines(flags.prefixes.front()))
          : "those keys",
      cluster.title(), restore.source);
}

}  // namespace

Parameters KeyFlags::parameters() {
  return {
      {"--prefix PREFIX", &prefixes, "Put back only the keys under this, into the live cluster. It may be repeated."},
      {"--key KEY", &keys, "Likewise for one key. In both, \\xNN stands for any byte."},
      {"--only-deleted", &only_deleted, "Of those keys, bring back the missing ones, and touch no other."}};
}

Status restore_keys(const Cluster& cluster, const KeyFlags& flags, KeyRestore restore, const TaskFlags& task,
                    const std::stop_token& stop) {
  json::object request = restore.request;
  if (!flags.prefixes.empty()) request["prefixes"] = as_written(flags.prefixes);
  if (!flags.keys.empty()) request["keys"] = as_written(flags.keys);
  if (flags.only_deleted) request["onlyDeleted"] = true;
  json::object look = request;
  look["dryRun"] = true;
  std::string_view kind = "restoreKeys";

  // A task `restore` can do this much too. It names no keys, so it needs no right to Secrets, and any agent will do.
  const bool is_plain = flags.prefixes.size() == 1 && flags.keys.empty() && !flags.only_deleted && !restore.dry_run &&
                        is_utf8(from_printable(flags.prefixes.front()));
  bool is_listed = false;
  if (restore.dry_run) {
    request = look;
  } else if (!restore.yes) {
    const auto seen = run(cluster, kind, look);
    const Status looked = seen ? outcome_of(*seen) : seen;
    is_listed = looked.ok();
    if (!is_plain || (!looked.failed_with(Code::Forbidden) && !looked.failed_with(Code::TaskRejected)))
      QUORATE_TRY(looked);
    if (!is_listed) remark("The keys cannot be listed first: " + looked.error().cause);
    if (is_listed && !changes_anything(*seen)) return report(*seen, task, false);
    if (is_listed) {
      list_changes(*seen, kMostInAPrompt, remark_command);
      request["unchangedSince"] = json::integer(*seen, "/status/keys/liveRevision");
    }
  }
  if (is_plain && !is_listed) {
    kind = "restore";
    request = std::move(restore.request);
    request["prefix"] = from_printable(flags.prefixes.front());
  }
  if (!restore.dry_run) QUORATE_TRY(confirm(consequence_of(cluster, flags, restore), restore.yes, stop));
  if (task.no_wait) return cluster.run_task(kind, std::move(request), task);
  const auto ended = run(cluster, kind, std::move(request));
  QUORATE_TRY(ended);
  return report(*ended, task, restore.dry_run);
}

}  // namespace quorate::cli
