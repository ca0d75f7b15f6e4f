#include "cli/move.h"

#include <set>

#include "api/codec.h"
#include "api/names.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::cli {
namespace {

constexpr Duration kMovePollPeriod = 500ms;
// A failure that a retry repairs, such as a name that DNS does not know yet, is over by then.
constexpr Duration kLongestTrouble = 1min;

Error cannot_move(std::string cause) { return {Code::SourceRefused, "", std::move(cause)}; }

// Every Secret that a spec refers to, by a field such as secretRef or caSecretRef.
void collect_secrets(const json::value& part, std::set<std::string>& names) {
  if (!part.is_object()) return;
  for (const auto& [key, value] : part.get_object()) {
    if (key.ends_with("ecretRef")) names.insert(json::text(value, "/name"));
    if (key != "template") collect_secrets(value, names);
  }
}

class Mover {
 public:
  Mover(const Move& move, Cluster source, kube::Client client, std::stop_token stop)
      : move_(move),
        source_(std::move(source)),
        client_(std::move(client)),
        stop_(std::move(stop)),
        from_(kube::ref_of(source_.object())),
        to_{move.to.ns.empty() ? client_.default_namespace() : move.to.ns, move.name.empty() ? from_.name : move.name} {
    std::vector<std::string> invalid;
    old_ = api::read_cluster(source_.object(), invalid);
  }

  Status run() {
    const auto present = client_.get(hosts::kClusters, to_);
    if (!present.failed_with(Code::NotFound)) QUORATE_TRY(present);
    if (present && !is_begun(*present))
      return cannot_move(
          format("the EtcdCluster {} exists, and is not the target of this move. Choose another namespace or context",
                 to_.key()));
    if (!present) QUORATE_TRY(begin());
    if (move_.dry_run) return {};
    return finish();
  }

 private:
  [[nodiscard]] std::string secret_for(const char* purpose) const { return format("{}-source-{}", to_.name, purpose); }

  [[nodiscard]] bool is_begun(const json::value& target) const {
    return json::flag(target, "/spec/bootstrap/join/movesCluster") && old_.status.last_moved_to == to_.key() &&
           kube::uid_of(target) != old_.metadata.uid;
  }

  // The source's UID tells one Kubernetes cluster from another, whatever their contexts are called.
  [[nodiscard]] Status check_sites() const {
    const auto seen_from_target = client_.get(hosts::kClusters, from_);
    const bool is_same_kubernetes = seen_from_target && kube::uid_of(*seen_from_target) == old_.metadata.uid;
    const std::string& domain = old_.spec.hosts.pods.domain;
    if (is_same_kubernetes && from_.ns == to_.ns)
      return cannot_move("the source is in this namespace already. Name the target's with -n or --context");
    if (!domain.empty() && domain == move_.domain && from_.name == to_.name)
      return cannot_move("--domain must differ from the source's, since the members have the same names");
    if (is_same_kubernetes || (!domain.empty() && !move_.domain.empty())) return {};
    return cannot_move(
        "members in two Kubernetes clusters need names that lead to them from both. Set spec.hosts.pods.domain on the "
        "source and wait for Ready, and give the target's with --domain");
  }

  [[nodiscard]] Status check_source() const {
    const api::Condition* ready = old_.status.condition("Ready");
    if (!old_.spec.is_in_pods()) return cannot_move("only a cluster in Pods can be moved. Use a standby instead");
    if (ready == nullptr || ready->reason != "Ready" || ready->observed_generation != old_.metadata.generation)
      return cannot_move(
          format("{} is not Ready: {}", from_.key(), ready != nullptr ? ready->message : "it has no status"));
    for (const api::Side side : {api::Side::Client, api::Side::Peer}) {
      if (const api::SideTls& tls = old_.spec.tls.of(side); tls.secret_ref || tls.issuer_ref) {
        return cannot_move(
            format("the source's {} certificates are not Quorate's to sign, so they cannot cover the new members. "
                   "Use caSecretRef, or a standby",
                   api::side_name(side)));
      }
    }
    if (old_.spec.backup && !old_.spec.backup->claim().empty())
      return cannot_move("the source's backup is on a claim, which cannot move. Give it a bucket first");
    return {};
  }

  [[nodiscard]] json::value manifest() const {
    json::value spec = json::at(source_.object(), "/spec");
    json::object join{{"endpoints", json::array(old_.status.endpoints.begin(), old_.status.endpoints.end())},
                      {"movesCluster", true}};
    if (old_.status.clients_use_tls) join["tlsSecretRef"] = json::object{{"name", secret_for("tls")}};
    if (old_.spec.auth.enabled) join["authSecretRef"] = json::object{{"name", secret_for("auth")}};
    json::object& fields = spec.as_object();
    fields["bootstrap"] = json::object{{"join", std::move(join)}};
    fields.erase("standby");
    if (!old_.spec.version.known()) fields["version"] = old_.status.version.text();
    if (old_.spec.backup) fields["backup"].as_object()["takeOverFrom"] = from_.key();
    if (!json::at(spec, "/hosts/pods").is_null()) fields["hosts"].at("pods").as_object().erase("domain");
    if (!move_.domain.empty())
      hosts::merge(spec, json::object{{"hosts", json::object{{"pods", json::object{{"domain", move_.domain}}}}}});
    return json::object{{"apiVersion", api::kApiVersion},
                        {"kind", hosts::kClusters.kind},
                        {"metadata", json::object{{"name", to_.name}, {"namespace", to_.ns}}},
                        {"spec", std::move(spec)}};
  }

  // One that is there already stays. With `must_match`, only if it is the same.
  [[nodiscard]] Status copy_secret(const std::string& name, json::object metadata, bool must_match) const {
    const auto original = source_.client().get(kube::kSecrets, {from_.ns, name});
    QUORATE_TRY(original);
    const json::value copy = hosts::render_secret(std::move(metadata), hosts::read_secret(*original));
    const auto created = client_.create(kube::kSecrets, copy);
    if (!created.failed_with(Code::AlreadyExists)) return created;
    const auto there = client_.get(kube::kSecrets, kube::ref_of(copy));
    QUORATE_TRY(there);
    if (!must_match || hosts::read_secret(*there) == hosts::read_secret(copy)) return {};
    return cannot_move(
        format("the Secret {} exists, and is not the source's. Delete it if nothing needs it, or choose "
               "another --name",
               kube::ref_of(copy).key()));
  }

  [[nodiscard]] Status copy_secrets(const json::value& spec) const {
    const api::Metadata target{.name = to_.name, .namespace_name = to_.ns};
    const auto plain = [&](const std::string& name) { return json::object{{"name", name}, {"namespace", to_.ns}}; };
    QUORATE_TRY(copy_secret(api::control_secret_name(from_.name),
                            hosts::lasting_metadata(target, api::control_secret_name(to_.name)), true));
    for (const api::Side side : {api::Side::Client, api::Side::Peer}) {
      if (old_.spec.tls.of(side).mode == api::TlsMode::Disabled) continue;
      QUORATE_TRY(copy_secret(api::keyring_name(from_.name, side),
                              hosts::lasting_metadata(target, api::keyring_name(to_.name, side)), true));
    }
    std::set<std::string> named;
    collect_secrets(spec, named);
    if (named.erase(secret_for("tls")) > 0)
      QUORATE_TRY(copy_secret(api::client_secret_name(from_.name), plain(secret_for("tls")), false));
    if (named.erase(secret_for("auth")) > 0) {
      const auto& own = old_.spec.auth.root_password_secret_ref;
      QUORATE_TRY(copy_secret(own ? own->name : api::root_secret_name(from_.name), plain(secret_for("auth")), false));
    }
    // The new site may have credentials of its own for the store, but other keys or CAs would be a fault.
    const auto& backup = old_.spec.backup;
    for (const std::string& name : named) {
      const std::optional<api::SecretRef> ref = api::SecretRef{name};
      const bool is_credentials =
          backup && (backup->secret_ref == ref || (backup->mirror && backup->mirror->secret_ref == ref));
      QUORATE_TRY(copy_secret(name, plain(name), !is_credentials));
    }
    return {};
  }

  // Before the cluster exists, so that no Secret is ever made with another password.
  [[nodiscard]] Status copy_users() const {
    const auto listed = source_.client().list(hosts::kUsers, {.ns = from_.ns});
    QUORATE_TRY(listed);
    for (const json::value& object : listed->items) {
      const api::EtcdUser user = api::read_user(object);
      if (user.spec.cluster != from_.name) continue;
      const kube::Ref ref{to_.ns, user.metadata.name};
      json::value spec = json::at(object, "/spec");
      spec.as_object()["cluster"] = to_.name;
      auto copy = client_.create(
          hosts::kUsers,
          json::object{{"metadata", json::object{{"name", ref.name}, {"namespace", ref.ns}}}, {"spec", spec}});
      if (copy.failed_with(Code::AlreadyExists)) copy = client_.get(hosts::kUsers, ref);
      QUORATE_TRY(copy);
      if (json::text(*copy, "/spec/cluster") != to_.name)
        return cannot_move(format("the EtcdUser {} exists, and belongs to another cluster", ref.key()));
      const json::object status{{"rotation", format("{}{}", api::kMovedUser, user.identity())}};
      QUORATE_TRY(
          client_.patch(hosts::kUsers, ref, kube::PatchType::Merge, json::object{{"status", status}}, "status"));
    }
    return {};
  }

  // Shows what a cluster does until `is_reached`. Fails once it has been in trouble for a while.
  template <typename Goal>
  Result<json::value> await(const kube::Client& client, const kube::Ref& ref, Goal is_reached) const {
    Meter meter;
    std::string told;
    for (auto well_at = net::Clock::now(); net::sleep_for(kMovePollPeriod, stop_);) {
      auto cluster = client.get(hosts::kClusters, ref);
      if (cluster.failed_with(Code::ApiUnreachable)) continue;
      QUORATE_TRY(cluster);
      const json::value& activity = kube::condition_of(*cluster, "Progressing");
      if (is_reached(*cluster, json::text(activity, "/reason"))) return cluster;
      if (const std::string step = json::text(activity, "/message"); std::exchange(told, step) != step)
        meter.say(format("{}: {}", ref.key(), step));
      if (json::text(*cluster, "/status/lastOperation/state") != "Error" &&
          !kube::condition_is_true(*cluster, "Degraded"))
        well_at = net::Clock::now();
      if (net::Clock::now() - well_at >= kLongestTrouble) {
        return cannot_move(format("{} does not get further: {}\nMend that, and run this command again. {}", ref.key(),
                                  json::text(*cluster, "/status/lastErrors/0/description"), how_to_reverse()));
      }
    }
    return Error{Code::Cancelled, "", "interrupted. The same command goes on from here. " + how_to_reverse()};
  }

  [[nodiscard]] std::string how_to_reverse() const {
    return format(
        "Until the source is retired, deleting the EtcdCluster {}, and then the source's task moveOut, reverses the "
        "move.",
        to_.key());
  }

  Status begin() {
    QUORATE_TRY(check_source());
    QUORATE_TRY(check_sites());
    const json::value target = manifest();
    QUORATE_TRY(client_.dry_run().create(hosts::kClusters, target));
    (move_.output.is_text() ? Output{"yaml"} : move_.output).print(target);
    if (move_.dry_run) return {};
    QUORATE_TRY(
        confirm(format("This copies the CAs, users and backup settings of {}, and has the members of {} join it. {}",
                       from_.key(), to_.key(), how_to_reverse()),
                move_.yes, stop_));
    QUORATE_TRY(copy_secrets(json::at(target, "/spec")));
    QUORATE_TRY(copy_users());
    // The source must know before a member joins, or it would ask for that member to be removed.
    if (old_.status.moving_to != to_.key()) {
      const auto task = source_.create_task("moveOut", json::object{{"to", to_.key()}});
      QUORATE_TRY(task);
      for (Result<json::value> now = task; json::text(*now, "/status/state") != "Running";) {
        if (json::text(*now, "/status/state") == "Rejected") return outcome_of(*now);
        if (!net::sleep_for(kMovePollPeriod, stop_))
          return Error{Code::Cancelled, "", "interrupted. Is the source's operator running?"};
        now = source_.client().get(hosts::kTasks, kube::ref_of(*task));
        QUORATE_TRY(now);
      }
    }
    return client_.create(hosts::kClusters, target);
  }

  Status finish() {
    const auto is_over = [](const json::value& it) {
      return json::flag(it, "/status/bootstrapped") && json::at(it, "/status/migration").is_null();
    };
    const auto joined = await(client_, to_, [&](const json::value& it, const std::string& reason) {
      return reason == "SourceNotRetired" || is_over(it) || json::text(it, "/status/migration/state") == "Retiring";
    });
    QUORATE_TRY(joined);
    if (json::text(*joined, "/status/migration/state") == "Joined") {
      QUORATE_TRY(await(source_.client(), from_,
                        [](const json::value&, const std::string& reason) { return reason == "Moving"; }));
      if (move_.keeps_source) {
        remark(format("{} has joined. Run this command without --keep-source to retire the source. {}", to_.key(),
                      how_to_reverse()));
        return {};
      }
      QUORATE_TRY(
          confirm(format("Next, the members of {} are removed, which cannot be reversed. Its clients must use {} "
                         "from then on; their credentials stay the same.",
                         from_.key(), json::text(*joined, "/status/serviceURL")),
                  move_.yes, stop_));
      const auto target = Cluster::find({to_.ns, move_.to.context, move_.to.kubeconfig}, to_.name, stop_);
      QUORATE_TRY(target);
      QUORATE_TRY(target->create_task("retireSource", {}));
    }
    QUORATE_TRY(await(client_, to_, [&](const json::value& it, const std::string&) {
      return is_over(it) && kube::condition_is_true(it, "Ready");
    }));
    remark(format("{} has moved to {}. Keep its manifest in place of the source's, which can now be deleted.",
                  from_.key(), to_.key()));
    return {};
  }

  const Move& move_;
  Cluster source_;
  kube::Client client_;
  std::stop_token stop_;
  kube::Ref from_;
  kube::Ref to_;
  api::EtcdCluster old_;
};

}  // namespace

Status move_cluster(const Move& move) {
  const Interruption interruption;
  auto source = Cluster::find(move.from, move.source, interruption.token());
  QUORATE_TRY(source);
  auto client = move.to.connect(interruption.token());
  QUORATE_TRY(client);
  return Mover(move, *std::move(source), *std::move(client), interruption.token()).run();
}

}  // namespace quorate::cli
