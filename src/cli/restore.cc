#include "backup/restore/restore.h"

#include <filesystem>
#include <memory>

#include "backup/maintenance/salvage.h"
#include "backup/maintenance/work.h"
#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "cli/local.h"
#include "cli/restore_keys.h"
#include "cli/restore_loss.h"
#include "cli/words.h"
#include "lib/base/format.h"
#include "lib/net/url.h"

namespace quorate::cli {
namespace {

constexpr std::string_view kOnThisMachine = "file://";

struct RestoreArguments {
  std::string name;
  std::string from;
  MomentFlags moment;
  bool keep_revision = false;

  KeyFlags keys;
  bool dry_run = false;
  std::string from_secret;
  std::string from_keys_secret;
  std::string assume_dead;
  bool yes = false;
  TaskFlags task;
  LocalFlags local;

  std::string data_directory;
  std::string history;
  restore::Identity identity{.name = "", .peer_url = ""};
  StoreFlags store;
};

std::string describe(const api::Moment& moment) {
  if (moment.to_revision) return format("revision {}", *moment.to_revision);
  return moment.to_time ? format_exact_time(*moment.to_time) : "the latest moment";
}

std::string consequence_of(const RestoreArguments& arguments, const std::string& cluster, bool has_backup,
                           const std::string& source) {
  std::string text = format(
      "This replaces all data of {} by that of {}.\nClients lose every change since then, and are cut off while the "
      "members are replaced.",
      cluster, source);
  text += has_backup ? " If the cluster serves, a snapshot is taken first, from which this can be undone."
                     : " The cluster has no backup of its own from which this could be undone.";
  if (arguments.keep_revision) text += "\nThe revision goes backwards, so clients that cache will miss changes.";
  return text;
}

json::object request_for(const RestoreArguments& arguments, const api::Moment& moment) {
  json::object request;
  if (moment.to_revision) request["toRevision"] = *moment.to_revision;
  if (moment.to_time) request["toTime"] = format_exact_time(*moment.to_time);
  if (arguments.keep_revision) request["keepRevision"] = true;
  const std::vector<std::string> dead = split_names(arguments.assume_dead);
  if (!dead.empty()) request["assumeDead"] = json::array(dead.begin(), dead.end());
  return request;
}

Status restore_locally(const RestoreArguments& arguments, const api::Moment& moment, const std::stop_token& stop) {
  QUORATE_TRY(refuse_flags({{"--prefix", !arguments.keys.prefixes.empty()},
                            {"--key", !arguments.keys.keys.empty()},
                            {"--dry-run", arguments.dry_run},
                            {"--from-secret", !arguments.from_secret.empty()},
                            {"--from-keys-secret", !arguments.from_keys_secret.empty()},
                            {"--data-dir", !arguments.data_directory.empty()},
                            {"--history", !arguments.history.empty()},
                            {"--no-wait", arguments.task.no_wait},
                            {"--output", !arguments.task.output.is_text()}},
                           "does not go with --local"));
  const auto opened = arguments.local.open(arguments.name);
  QUORATE_TRY(opened);
  local::LocalOperator& local_operator = **opened;
  json::object request = request_for(arguments, moment);
  if (arguments.from.empty()) {
    QUORATE_TRY(arguments.store.refuse());
  } else {
    const auto from = arguments.store.read(arguments.from);
    QUORATE_TRY(from);
    const Result<std::string> url = from->url.starts_with(kOnThisMachine)
                                        ? local_operator.stage(from->url.substr(kOnThisMachine.size()))
                                        : from->url;
    QUORATE_TRY(url);
    // No Secret can have such a name.
    local_operator.add_secret("--credentials-dir", from->settings);
    local_operator.add_secret("--keys-dir", from->keys);
    request["from"] = store_reference(*url, "--credentials-dir", from->keys.empty() ? "" : "--keys-dir");
  }
  const std::string source =
      format("{} in {}", describe(moment), arguments.from.empty() ? "its backup" : arguments.from);
  QUORATE_TRY(confirm(consequence_of(arguments, local_operator.name(), local_operator.has_backup(), source),
                      arguments.yes, stop));
  return run_local_task(local_operator, "restore", request, stop);
}

Status restore_cluster(const RestoreArguments& arguments, const api::Moment& moment, const std::stop_token& stop) {
  if (is_store(arguments.name)) {
    return invalid_flag(format("'{}' is not a cluster's name: a store goes after --from", arguments.name));
  }
  QUORATE_TRY(refuse_flags({{"--data-dir", !arguments.data_directory.empty()},
                            {"--history", !arguments.history.empty()},
                            {"--name", !arguments.identity.name.empty()},
                            {"--peer-url", !arguments.identity.peer_url.empty()},
                            {"--cluster-token", !arguments.identity.cluster_token.empty()}},
                           "is for a restore into a directory, which takes no cluster's name"));
  QUORATE_TRY(arguments.store.refuse());
  if (arguments.from.empty()) {
    QUORATE_TRY(refuse_flags({{"--from-secret", !arguments.from_secret.empty()},
                              {"--from-keys-secret", !arguments.from_keys_secret.empty()}},
                             "needs --from"));
  }
  if (arguments.keys.given()) {
    QUORATE_TRY(
        refuse_flags({{"--keep-revision", arguments.keep_revision}, {"--assume-dead", !arguments.assume_dead.empty()}},
                     "does not go with --prefix or --key, which only write to the live cluster"));
  }
  const auto cluster = Cluster::find(arguments.task.kubectl, arguments.name, stop);
  QUORATE_TRY(cluster);
  const Result<std::string> url = arguments.from.empty() ? cluster->backup_url() : arguments.from;
  QUORATE_TRY(url);

  json::object request = request_for(arguments, moment);
  if (!arguments.from.empty()) {
    request["from"] = store_reference(arguments.from, arguments.from_secret, arguments.from_keys_secret);
  }
  const std::string source = format("{} in {}", describe(moment), *url);
  if (arguments.keys.given()) {
    return restore_keys(*cluster, arguments.keys, {std::move(request), source, arguments.dry_run, arguments.yes},
                        arguments.task, stop);
  }
  std::string consequence = consequence_of(arguments, cluster->title(), cluster->backup_url().ok(), source);
  if (arguments.from.empty() && (arguments.dry_run || !arguments.yes)) {
    const auto loss = foresee_loss(arguments.name, arguments.task.kubectl, moment, stop);
    // Whoever restores need not be able to read the store.
    if (arguments.dry_run || loss.failed_with(Code::OutsideWindow) || loss.failed_with(Code::Cancelled))
      QUORATE_TRY(loss);
    consequence +=
        "\n" + (loss ? loss->sentence : "The later writes cannot be counted from here: " + loss.error().message());
    if (arguments.dry_run && !arguments.task.output.is_text()) {
      arguments.task.output.print(json::object{{"target", loss->target}, {"laterWrites", loss->later_writes}});
      return {};
    }
  }
  if (arguments.dry_run) {
    print_prose(consequence);
    return {};
  }
  QUORATE_TRY(confirm(consequence, arguments.yes, stop));
  return cluster->run_task("restore", std::move(request), arguments.task);
}

json::value to_json(const restore::Outcome& outcome, const std::string& directory) {
  json::object document{
      {"dataDir", directory}, {"revision", outcome.revision}, {"servedRevision", outcome.served_revision},
      {"keys", outcome.keys}, {"leases", outcome.leases},     {"clusterVersion", outcome.cluster_version},
      {"full", outcome.full}};
  if (outcome.time) document["time"] = format_exact_time(*outcome.time);
  document["warnings"] = json::array(outcome.warnings.begin(), outcome.warnings.end());
  return document;
}

// A data directory's newest writes may be only in its log, which takes etcd itself to replay. Without one that can,
// the database alone is restored, with a warning.
Result<restore::Outcome> restore_with_log(const std::string& source, restore::Options options,
                                          const restore::Identity& identity, const std::string& directory) {
  const auto etcd = maintenance::EtcdProgram::find("etcd", options.stop);
  const auto scratch = maintenance::ScratchFolder::create(default_scratch_directory());
  QUORATE_TRY(scratch);
  const Result<maintenance::Salvage> salvaged =
      etcd ? maintenance::salvage(source, *etcd, {scratch->path(), options.progress, options.stop})
           : maintenance::bare_database(source, etcd.error());
  QUORATE_TRY(salvaged);
  if (options.moment == api::Moment()) options.moment.to_revision = salvaged->revision;
  auto outcome = restore::restore({.url = "file://" + salvaged->file}, options, identity, directory);
  if (outcome && salvaged->shortfall)
    outcome->warnings.push_back("its log could not be replayed: " + salvaged->shortfall->message());
  return outcome;
}

Status restore_directory(const RestoreArguments& arguments, const api::Moment& moment, const std::stop_token& stop) {
  if (arguments.from.empty() || arguments.data_directory.empty()) {
    return invalid_flag("give a cluster's name, or both --from and --data-dir");
  }
  QUORATE_TRY(refuse_flags({{"--prefix", !arguments.keys.prefixes.empty()},
                            {"--key", !arguments.keys.keys.empty()},
                            {"--dry-run", arguments.dry_run},
                            {"--from-secret", !arguments.from_secret.empty()},
                            {"--from-keys-secret", !arguments.from_keys_secret.empty()},
                            {"--assume-dead", !arguments.assume_dead.empty()},
                            {"--no-wait", arguments.task.no_wait}},
                           "is for a cluster, and does not go with --data-dir"));
  const auto from = arguments.store.read(arguments.from);
  QUORATE_TRY(from);
  restore::Identity identity{.cluster_token = arguments.identity.cluster_token};
  if (!arguments.identity.name.empty()) identity.name = arguments.identity.name;
  if (!arguments.identity.peer_url.empty()) identity.peer_url = arguments.identity.peer_url;
  // etcdutl would say so only after the long part.
  if (!net::parse_url(identity.peer_url)) {
    return invalid_flag(format("--peer-url '{}' is not a URL such as https://10.0.0.1:2380", identity.peer_url));
  }

  Meter meter;
  const restore::Options options{.moment = moment,
                                 .history = arguments.history,
                                 .keeps_revision = arguments.keep_revision,
                                 .progress = std::bind_front(&Meter::show, &meter),
                                 .stop = stop};
  const std::string folder = from->url.starts_with(kOnThisMachine) ? from->url.substr(kOnThisMachine.size()) : "";
  std::error_code absent;
  const bool has_log = !folder.empty() && std::filesystem::is_directory(folder + "/member/wal", absent);
  const auto outcome = has_log ? restore_with_log(folder, options, identity, arguments.data_directory)
                               : restore::restore(*from, options, identity, arguments.data_directory);
  meter.erase();
  if (!outcome && stop.stop_requested()) return Error{Code::Cancelled, "", "interrupted; nothing was restored"};
  QUORATE_TRY(outcome);

  for (const std::string& warning : outcome->warnings) remark("Warning: " + warning);
  if (!arguments.task.output.is_text()) {
    arguments.task.output.print(to_json(*outcome, arguments.data_directory));
    return {};
  }
  print(format("Restored {} into {}: {} and {}.", maintenance::describe_point(*outcome), arguments.data_directory,
               maintenance::count_of(outcome->keys, "key"), maintenance::count_of(outcome->leases, "lease")));
  if (outcome->served_revision != outcome->revision) {
    print(format("etcd goes on from revision {}, so that clients that cache notice.", outcome->served_revision));
  }
  print(format("Start etcd {} on it with:\n  etcd --name {} --data-dir {} --initial-advertise-peer-urls {}",
               outcome->cluster_version, for_shell(identity.name), for_shell(arguments.data_directory),
               for_shell(identity.peer_url)));
  return {};
}

Status run_restore(const RestoreArguments& arguments) {
  QUORATE_TRY(arguments.task.output.check());
  if (arguments.keys.only_deleted && !arguments.keys.given())
    return invalid_flag("--only-deleted needs --prefix or --key");
  if (arguments.dry_run && !arguments.keys.given() && !arguments.from.empty() && !arguments.name.empty())
    return invalid_flag(
        "--dry-run cannot count the writes that another backup lacks. `quorate backups list` shows what that holds");
  const auto moment = arguments.moment.read();
  QUORATE_TRY(moment);
  const Interruption interruption;
  if (arguments.local.given) return restore_locally(arguments, *moment, interruption.token());
  return (arguments.name.empty() ? restore_directory : restore_cluster)(arguments, *moment, interruption.token());
}

}  // namespace

Command restore_command() {
  const auto arguments = std::make_shared<RestoreArguments>();
  restore::Identity& identity = arguments->identity;
  const Parameters for_both{
      {"NAME", &arguments->name, "The EtcdCluster; none with --data-dir."},
      {"--from URL", &arguments->from, "Backups, a snapshot or a data directory; if omitted, the cluster's backups."},
      {"--keep-revision", &arguments->keep_revision, "Go on from the restored revision, rather than far past it."}};
  const Parameters for_cluster{
      {"--dry-run", &arguments->dry_run, "Only say which keys would change, or how many writes would be undone."},
      {"--from-secret NAME", &arguments->from_secret, "The Secret with the credentials for --from."},
      {"--from-keys-secret NAME", &arguments->from_keys_secret, "The Secret with the encryption keys for --from."},
      assume_dead_parameter(arguments->assume_dead),
      yes_parameter(arguments->yes)};
  const Parameters for_directory{
      {"--data-dir DIR", &arguments->data_directory, "Restore into this new directory, with no Kubernetes."},
      {"--history ID", &arguments->history, "With --data-dir: the backups of this etcd cluster ID."},
      {"--name NAME", &identity.name, "With --data-dir: the member's name; if omitted, default."},
      {"--peer-url URL", &identity.peer_url, "With --data-dir: its peer URL; if omitted, http://localhost:2380."},
      {"--cluster-token TOKEN", &identity.cluster_token, "With --data-dir: the new token; if omitted, a random one."}};
  return {"restore",
          "Restore a cluster, some of its keys, or a data directory, to any moment.",
          for_both + arguments->moment.parameters() + arguments->keys.parameters() + for_cluster +
              arguments->local.parameters() + arguments->task.parameters() + for_directory +
              arguments->store.parameters(),
          [arguments] { return run_restore(*arguments); },
          {"quorate restore demo --to-time 2026-01-31T12:00:00Z",
           "quorate restore demo --to-revision 41 --prefix /registry/secrets/shop/ --only-deleted",
           "quorate restore demo --from s3://bucket/other --from-secret store",
           "quorate restore --local --to-revision 41", "quorate restore --from s3://bucket/prefix --data-dir ./data",
           "quorate restore --from ./snapshot.db --data-dir ./data"}};
}

}  // namespace quorate::cli
