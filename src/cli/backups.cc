#include "cli/backups.h"

#include <fcntl.h>
#include <unistd.h>

#include <memory>

#include "api/backup_codec.h"
#include "backup/maintenance/maintenance.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::cli {
namespace {

// The kubelet keeps no more of a container's termination message.
constexpr size_t kLargestOutcome = 4095;

struct BackupsArguments {
  std::string target;
  StoreFlags store;
  std::string scratch_directory;
  std::string outcome_file;
  std::string etcd;
  std::string to;
  std::string to_secret;
  std::string to_credentials_directory;
  std::string wait_for_handover;
  TaskFlags task;
};

// One kind of backup maintenance: the task that asks for it, and the work itself.
struct PeriodicTask {
  const char* task;
  Result<api::JobReport> (*work)(const BackupsArguments&, const api::StoreAccess&, const maintenance::Work&);
};

Result<api::JobReport> verify(const BackupsArguments& arguments, const api::StoreAccess& store,
                              const maintenance::Work& work) {
  const auto etcd = maintenance::EtcdProgram::find(arguments.etcd.empty() ? "etcd" : arguments.etcd, work.stop);
  QUORATE_TRY(etcd);
  return maintenance::verify(store, *etcd, work);
}

Result<api::JobReport> compact(const BackupsArguments& /*arguments*/, const api::StoreAccess& store,
                               const maintenance::Work& work) {
  return maintenance::compact(store, work);
}

Result<api::JobReport> copy(const BackupsArguments& arguments, const api::StoreAccess& store,
                            const maintenance::Work& work) {
  const auto url = store_url(arguments.to);
  QUORATE_TRY(url);
  const auto folder = [](const std::string& text) { return text.substr(0, text.find_last_not_of('/') + 1); };
  // With other credentials, one URL may mean another server.
  if (folder(*url) == folder(store.url) &&
      arguments.to_credentials_directory == arguments.store.credentials_directory) {
    return invalid_flag("--to names the store that is to be copied");
  }
  const auto settings = read_secret_directory("--to-credentials-dir", arguments.to_credentials_directory);
  QUORATE_TRY(settings);
  if (arguments.wait_for_handover.empty()) return maintenance::copy(store, {*url, *settings}, work);
  const auto limit = parse_duration(arguments.wait_for_handover);
  if (!limit) return invalid_flag("--wait-for-handover: " + limit.error().message());
  const auto has_ended = maintenance::await_handover(store, *limit, work);
  QUORATE_TRY(has_ended);
  auto report = maintenance::copy(store, {*url, *settings}, work);
  if (report && !*has_ended)
    report->message +=
        format(". Warning: no handover came within {}, so later writes may be missing", format_duration(*limit));
  return report;
}

// In place, since it may be a mount.
Status write_outcome(const std::string& path, api::JobReport report) {
  std::string text = api::encode(report);
  while (text.size() > kLargestOutcome) {
    report.message = shorten(report.message, report.message.size() * 3 / 4);
    text = api::encode(report);
  }
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file || write(file.number(), text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    return Error{Code::FileError, "write " + path, std::generic_category().message(errno)};
  }
  return {};
}

Result<api::JobReport> work_here(const BackupsArguments& arguments, const PeriodicTask& task,
                                 const std::stop_token& stop) {
  QUORATE_TRY(refuse_flags({{"--to-secret", !arguments.to_secret.empty()}, {"--no-wait", arguments.task.no_wait}},
                           "is for a cluster, and not for a URL"));
  const auto store = arguments.store.read(arguments.target);
  QUORATE_TRY(store);
  Meter meter;
  const std::string scratch =
      arguments.scratch_directory.empty() ? default_scratch_directory() : arguments.scratch_directory;
  auto outcome = task.work(arguments, *store, {scratch, std::bind_front(&Meter::show, &meter), stop});
  if (!outcome && stop.stop_requested()) return Error{Code::Cancelled, "", "interrupted"};
  return outcome;
}

Status run_here(const BackupsArguments& arguments, const PeriodicTask& task, const std::stop_token& stop) {
  const auto began = net::Clock::now();
  const auto outcome = work_here(arguments, task, stop);
  api::JobReport report = outcome ? *outcome : maintenance::report_of(outcome.error());
  if (report.took == 0ms) report.took = std::chrono::ceil<Duration>(net::Clock::now() - began);

  const Output& output = arguments.task.output;
  if (!output.is_text()) output.print(*json::parse(api::encode(report)));
  if (output.is_text() && outcome) print(report.message);
  const Status written = arguments.outcome_file.empty() ? Status() : write_outcome(arguments.outcome_file, report);
  return outcome ? written : outcome.error();
}

Status run_as_task(const BackupsArguments& arguments, const PeriodicTask& task, const std::stop_token& stop) {
  QUORATE_TRY(arguments.store.refuse());
  QUORATE_TRY(refuse_flags({{"--scratch-dir", !arguments.scratch_directory.empty()},
                            {"--outcome-file", !arguments.outcome_file.empty()},
                            {"--etcd", !arguments.etcd.empty()},
                            {"--to-credentials-dir", !arguments.to_credentials_directory.empty()}},
                           format("is for a URL, and '{0}' names a cluster; a directory is ./{0}", arguments.target)));
  const auto cluster = find_target(arguments.task.kubectl, arguments.target, stop);
  QUORATE_TRY(cluster);
  QUORATE_TRY(cluster->backup_url());
  json::object request;
  if (!arguments.to.empty()) request["to"] = store_reference(arguments.to, arguments.to_secret, "");
  if (!arguments.wait_for_handover.empty()) request["waitForHandover"] = arguments.wait_for_handover;
  return cluster->run_task(task.task, std::move(request), arguments.task);
}

// `command` comes with its own parameters, and gets those that all three share.
Command complete(Command command, const std::shared_ptr<BackupsArguments>& arguments, PeriodicTask task) {
  command.parameters =
      Parameters{target_parameter(arguments->target)} + command.parameters + arguments->store.parameters() +
      Parameters{{"--outcome-file FILE", &arguments->outcome_file, "Also write the outcome there, as JSON."}} +
      arguments->task.parameters();
  command.run = [arguments, task]() -> Status {
    QUORATE_TRY(arguments->task.output.check());
    const Interruption interruption;
    return (is_store(arguments->target) ? run_here : run_as_task)(*arguments, task, interruption.token());
  };
  return command;
}

Parameter scratch_parameter(BackupsArguments& arguments) {
  return {"--scratch-dir DIR", &arguments.scratch_directory,
          "Has room for twice the database; if omitted, $TMPDIR or /var/tmp."};
}

Command verify_command() {
  const auto arguments = std::make_shared<BackupsArguments>();
  return complete({.name = "verify",
                   .help = "Restore the latest moment, and boot a real etcd on it.",
                   .parameters = {{"--etcd FILE", &arguments->etcd, "The etcd to boot; if omitted, that on PATH."},
                                  scratch_parameter(*arguments)},
                   .examples = {"quorate backups verify demo",
                                "quorate backups verify s3://bucket/prefix --credentials-dir ./store"}},
                  arguments, {"verifyBackup", verify});
}

Command compact_command() {
  const auto arguments = std::make_shared<BackupsArguments>();
  return complete({.name = "compact",
                   .help = "Merge the newest chain into a full snapshot, with no load on etcd.",
                   .parameters = {scratch_parameter(*arguments)},
                   .examples = {"quorate backups compact demo", "quorate backups compact file:///srv/backups"}},
                  arguments, {"compactBackups", compact});
}

Command copy_command() {
  const auto arguments = std::make_shared<BackupsArguments>();
  return complete(
      {.name = "copy",
       .help = "Copy to another store the backups that it lacks.",
       .parameters = {{"--to URL", &arguments->to, "The other store.", true},
                      {"--to-secret NAME", &arguments->to_secret, "For a cluster: the other store's Secret."},
                      {"--to-credentials-dir DIR", &arguments->to_credentials_directory,
                       "For a URL: the other store's Secret, a file for each entry."},
                      {"--wait-for-handover TIME", &arguments->wait_for_handover,
                       "First wait up to this long for the cluster's last write."}},
       .examples = {"quorate backups copy demo --to gs://bucket/demo --to-secret offsite",
                    "quorate backups copy s3://bucket/prefix --to ./backups"}},
      arguments, {"copyBackups", copy});
}

}  // namespace

Result<Cluster> find_target(const KubectlFlags& flags, const std::string& target, const std::stop_token& stop) {
  auto cluster = Cluster::find(flags, target, stop);
  if (cluster || access(target.c_str(), F_OK) != 0) return cluster;
  Error error = cluster.error();
  error.cause += format(". '{0}' was taken for a cluster's name; the path is ./{0}", target);
  return error;
}

Result<api::StoreAccess> store_of(const Cluster& cluster, const StoreFlags& flags) {
  const auto url = cluster.backup_url();
  QUORATE_TRY(url);
  if (const auto reachable = store_url(*url); !reachable)
    return Error{Code::StoreUnreachable, "", reachable.error().cause};
  auto store = flags.read(*url);
  QUORATE_TRY(store);
  if (flags.credentials_directory.empty()) {
    const auto settings = cluster.secret_at("/spec/backup/secretRef/name");
    QUORATE_TRY(settings);
    store->settings = *settings;
  }
  if (flags.keys_directory.empty()) {
    const auto keys = cluster.secret_at("/spec/backup/encryption/secretRef/name");
    QUORATE_TRY(keys);
    store->keys = *keys;
  }
  return store;
}

Command backups_command() {
  return {.name = "backups",
          .help = "List, search, verify, compact and copy backups.",
          .examples = {"quorate backups list demo", "quorate backups verify s3://bucket/prefix"},
          .subcommands = {list_command(), log_command(), verify_command(), compact_command(), copy_command()}};
}

}  // namespace quorate::cli
