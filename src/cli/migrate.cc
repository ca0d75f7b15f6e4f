#include <unistd.h>

#include <algorithm>
#include <list>
#include <memory>

#include "agent/source.h"
#include "api/codec.h"
#include "api/names.h"
#include "backup/druid/resources.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/move.h"
#include "cli/stateful_source.h"
#include "cli/tunnel.h"
#include "lib/base/format.h"
#include "operator/druid/objects.h"
#include "operator/migration.h"
#include "plan/core/source.h"

namespace quorate::cli {
namespace {

struct MigrateArguments {
  std::string from;
  std::string name;
  std::string tls_secret;
  std::string auth_secret;
  std::string client_secret;
  std::string peer_secret;
  std::string from_namespace;
  std::string from_context;
  std::string domain;
  bool keeps_source = false;
  bool direct = false;
  bool dry_run = false;
  bool yes = false;
  bool accepts_losses = false;
  KubectlFlags kubectl;
  Output output;
};

Error refusal(std::string cause) { return {Code::SourceRefused, "", std::move(cause)}; }

struct Inquiry {
  const MigrateArguments& arguments;
  const kube::Client& client;
  kube::Ref ref;
  StatefulSource source;
  json::object spec = {};
  Omissions omissions = {};
  std::string tls_secret = arguments.tls_secret;

  [[nodiscard]] std::string name() const { return arguments.name.empty() ? ref.name + "-quorate" : arguments.name; }

  [[nodiscard]] Result<hosts::SecretData> entries_of(const std::string& secret) const {
    if (secret.empty()) return hosts::SecretData();
    const auto found = client.get(kube::kSecrets, {ref.ns, secret});
    QUORATE_TRY(found);
    return hosts::read_secret(*found);
  }

  Status begin_spec(bool is_druids) {
    if (source.pods().empty()) return refusal(format("the StatefulSet {} has no Pods: scale it up", ref.name));
    if (name() == ref.name) return invalid_flag("--name must differ from the source's, whose Pods have those names");
    constexpr size_t kMostMembers = 7;
    spec["replicas"] = std::min(source.pods().size() | 1U, kMostMembers);
    if (is_druids) QUORATE_TRY(read_druids());
    if (!is_druids) spec["etcd"] = source.etcd_options(omissions);
    json::object host = source.pods_host(spec["etcd"], omissions);
    spec["hosts"] = json::object{{"pods", std::move(host)}};
    spec["clientService"] = source.client_service(omissions);
    return {};
  }

  // Its StatefulSet does not show its settings.
  Status read_druids() {
    const auto etcd = client.get(operate::kEtcds, ref);
    QUORATE_TRY(etcd);
    const auto translation = druid::translate_etcd(*etcd, 0);
    QUORATE_TRY(translation);
    spec["etcd"] = translation->spec.at("etcd");
    if (tls_secret.empty()) tls_secret = json::text(*etcd, "/spec/etcd/clientUrlTls/clientTLSSecretRef/name");
    if (translation->spec.contains("backup"))
      omissions.notes.emplace_back("Add spec.backup, with another prefix than etcd-druid's.");
    return {};
  }

  [[nodiscard]] Result<api::SourceReport> visit(const std::vector<std::string>& endpoints) const {
    const auto tls = entries_of(tls_secret);
    QUORATE_TRY(tls);
    const auto auth = entries_of(arguments.auth_secret);
    QUORATE_TRY(auth);
    auto access = operate::read_source_access(endpoints, *tls, *auth);
    QUORATE_TRY(access);
    std::list<Tunnel> tunnels;
    agent::Source::Detours detours;
    for (size_t index = 0; index < endpoints.size() && !arguments.direct && !runs_in_a_pod(); ++index) {
      const auto address =
          tunnels.emplace_back().open(arguments.kubectl, {ref.ns, source.pods()[index]}, source.client_port());
      QUORATE_TRY(address);
      detours[endpoints[index]] = *address;
    }
    auto report = agent::Source(std::move(detours)).call(*access);
    if (report) return report;
    return refusal(
        format("the source does not serve at {}. With client TLS it needs --tls-secret, and with auth "
               "--auth-secret",
               report.error().message()));
  }

  // Managed certificates cover the aliases by themselves.
  void keep_certified_names(json::object& tls) const {
    const json::value& service = spec.at("clientService");
    json::array names;
    for (const std::string& certified : source.certified_names()) {
      const auto is_of = [&](const json::value& alias) {
        const std::string qualified = format("{}.{}", json::text(alias, ""), ref.ns);
        return certified == json::text(alias, "") || certified == qualified ||
               certified.starts_with(qualified + ".svc");
      };
      if (std::ranges::none_of(json::items(service, "/aliases"), is_of)) names.emplace_back(certified);
    }
    if (!names.empty()) tls["extraSANs"] = std::move(names);
  }

  void check_certified_names(const operate::Source& provided) {
    std::vector<std::string> names = source.certified_names();
    std::erase_if(names, [&](const std::string& certified) {
      const std::string host = certified.starts_with('*') ? "any" + certified.substr(1) : certified;
      return pki::verify(provided.leaf.certificate, provided.authority.pair.certificate,
                         {.at = wall_clock(), .server = true, .names = {host}})
          .ok();
    });
    if (names.empty()) return;
    omissions.losses.push_back(
        format("The source's certificate covers {}, and that in --client-secret does not.", join(names)));
  }

  // A Secret holds either the CA with its key, or a certificate from it that covers the new members.
  Status add_tls(api::Side side, bool is_used, const std::string& secret) {
    const std::string flag = format("--{}-secret", api::side_name(side));
    if (!spec.contains("tls")) spec["tls"] = json::object{};
    json::value& tls = spec["tls"].as_object()[api::side_name(side)] = json::object{{"mode", "Disabled"}};
    if (!is_used) return refuse_flags({{flag, !secret.empty()}}, "to a source without that TLS");
    if (secret.empty()) {
      return refusal(
          format("the source has {} TLS, and trusts only its own CA. Give {} a Secret with that CA and its key, "
                 "or with ca.crt and a certificate for *.{}.{}.svc. A source with auto-tls cannot be joined",
                 api::side_name(side), flag, api::peer_service_name(name()), ref.ns));
    }
    const auto found = client.get(kube::kSecrets, {ref.ns, secret});
    QUORATE_TRY(found);
    const auto try_as = [&](const api::SideTls& wish) {
      return operate::read_source({name(), ref.ns}, side, wish, *found, wall_clock());
    };
    const json::object reference{{"name", secret}};
    if (try_as({.ca_secret_ref = api::SecretRef{secret}})) {
      tls = json::object{{"mode", "Managed"}, {"caSecretRef", reference}};
      if (side == api::Side::Client) keep_certified_names(tls.as_object());
    } else {
      const auto provided = try_as({.mode = api::TlsMode::Provided, .secret_ref = api::SecretRef{secret}});
      if (!provided) return refusal(format("{} is no CA with its key; and {}", flag, provided.error().message()));
      tls = json::object{{"mode", "Provided"}, {"secretRef", reference}};
      if (side == api::Side::Client) check_certified_names(*provided);
    }
    return {};
  }

  Result<json::value> write_manifest() {
    std::vector<std::string> endpoints;
    for (const std::string& pod : source.pods()) {
      endpoints.push_back(
          format("{}://{}:{}", tls_secret.empty() ? "http" : "https", source.address_of(pod), source.client_port()));
    }
    const auto report = visit(endpoints);
    QUORATE_TRY(report);
    const auto has_tls = [](const api::Peer& it) { return it.peer_url.starts_with("https"); };
    QUORATE_TRY(add_tls(api::Side::Client, !tls_secret.empty(), arguments.client_secret));
    QUORATE_TRY(add_tls(api::Side::Peer, std::ranges::any_of(report->membership, has_tls), arguments.peer_secret));
    // Clients that showed no certificate must not have to.
    const auto shown = entries_of(tls_secret);
    QUORATE_TRY(shown);
    if (!tls_secret.empty() && !shown->contains("tls.crt")) spec["tls"].at("client").as_object()["clientAuth"] = "None";
    spec["version"] = report->version;
    json::object join{{"endpoints", json::array(endpoints.begin(), endpoints.end())}};
    if (!tls_secret.empty()) join["tlsSecretRef"] = json::object{{"name", tls_secret}};
    if (!arguments.auth_secret.empty()) join["authSecretRef"] = json::object{{"name", arguments.auth_secret}};
    spec["bootstrap"] = json::object{{"join", std::move(join)}};

    json::value manifest = json::object{{"apiVersion", api::kApiVersion},
                                        {"kind", hosts::kClusters.kind},
                                        {"metadata", json::object{{"name", name()}, {"namespace", ref.ns}}},
                                        {"spec", spec}};
    std::vector<std::string> invalid;
    const api::ClusterSpec wanted = api::read_cluster(manifest, invalid).spec;
    if (auto objection = plan::objection_to_source(*report, wanted, wanted.version.release)) return refusal(*objection);
    remark(format("{} has {} members of etcd {} that serve, and {} of data.", ref.key(), report->membership.size(),
                  report->version, api::approximate_size(report->db_size)));
    return manifest;
  }
};

Result<StatefulSource> read_source(const kube::Client& client, const kube::Ref& ref) {
  auto stateful_set = client.get(operate::kStatefulSets, ref);
  QUORATE_TRY(stateful_set);
  auto services = client.list(kube::kServices, {.ns = ref.ns});
  QUORATE_TRY(services);
  const auto read = [client, ns = ref.ns](const kube::Resource& kind, const std::string& name) {
    return client.get(kind, {ns, name});
  };
  return StatefulSource({*std::move(stateful_set), read}, std::move(services->items));
}

Status migrate_own(const MigrateArguments& arguments, const std::string& source) {
  QUORATE_TRY(refuse_flags({{"--tls-secret", !arguments.tls_secret.empty()},
                            {"--auth-secret", !arguments.auth_secret.empty()},
                            {"--client-secret", !arguments.client_secret.empty()},
                            {"--peer-secret", !arguments.peer_secret.empty()},
                            {"--direct", arguments.direct},
                            {"--accept-losses", arguments.accepts_losses}},
                           "does not go with etcdcluster/NAME, whose own Secrets are carried over"));
  KubectlFlags from = arguments.kubectl;
  if (!arguments.from_namespace.empty()) from.ns = arguments.from_namespace;
  if (!arguments.from_context.empty()) from.context = arguments.from_context;
  return move_cluster({from, source, arguments.kubectl, arguments.name, arguments.domain, arguments.output,
                       arguments.dry_run, arguments.yes, arguments.keeps_source});
}

Status migrate(const MigrateArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  const size_t slash = arguments.from.find('/');
  const std::string kind = arguments.from.substr(0, slash);
  if (slash == std::string::npos || slash + 1 == arguments.from.size() ||
      (kind != "statefulset" && kind != "sts" && kind != "druid" && kind != "etcdcluster")) {
    return invalid_flag(
        format("--from is statefulset/NAME, druid/NAME or etcdcluster/NAME, and not '{}'", arguments.from));
  }
  if (kind == "etcdcluster") return migrate_own(arguments, arguments.from.substr(slash + 1));
  QUORATE_TRY(refuse_flags({{"--from-namespace", !arguments.from_namespace.empty()},
                            {"--from-context", !arguments.from_context.empty()},
                            {"--domain", !arguments.domain.empty()},
                            {"--keep-source", arguments.keeps_source}},
                           "goes only with --from etcdcluster/NAME"));
  const auto client = arguments.kubectl.connect({});
  QUORATE_TRY(client);
  const std::string& ns = arguments.kubectl.ns.empty() ? client->default_namespace() : arguments.kubectl.ns;
  const kube::Ref ref{ns, arguments.from.substr(slash + 1)};
  auto source = read_source(*client, ref);
  QUORATE_TRY(source);
  Inquiry inquiry{arguments, *client, ref, *std::move(source)};
  QUORATE_TRY(inquiry.begin_spec(kind == "druid"));
  const auto manifest = inquiry.write_manifest();
  QUORATE_TRY(manifest);
  const auto& [losses, notes] = inquiry.omissions;
  if (!losses.empty() && !arguments.accepts_losses) {
    return refusal(
        format("not all can be kept. Change the source, or give --accept-losses and edit the manifest:\n  - {}",
               join(losses, "\n  - ")));
  }
  for (const std::vector<std::string>& sentences : {losses, notes}) {
    for (const std::string& sentence : sentences) remark(sentence);
  }
  (arguments.output.is_text() ? Output{"yaml"} : arguments.output).print(*manifest);

  const bool may_ask = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  if (arguments.dry_run || !(arguments.yes || may_ask)) {
    remark("Nothing has changed. Applying this manifest begins the migration.");
    return {};
  }
  QUORATE_TRY(
      confirm("Creating it adds members to the running cluster. Deleting it takes them out again.", arguments.yes, {}));
  QUORATE_TRY(client->create(hosts::kClusters, *manifest));
  remark(format("Follow it with: quorate status {} -n {} --watch", inquiry.name(), ns));
  return {};
}

}  // namespace

Command migrate_command() {
  const auto arguments = std::make_shared<MigrateArguments>();
  return {"migrate",
          "Write the manifest that joins a running etcd, or move an EtcdCluster.",
          Parameters{
              {"--from KIND/NAME", &arguments->from, "statefulset/NAME, druid/NAME for an Etcd, or etcdcluster/NAME.",
               true},
              {"--from-namespace NAME", &arguments->from_namespace, "That of an EtcdCluster that is to move."},
              {"--from-context NAME", &arguments->from_context, "Its context, if it is in another Kubernetes."},
              {"--domain DOMAIN", &arguments->domain, "In a move: spec.hosts.pods.domain of the new cluster."},
              {"--keep-source", &arguments->keeps_source, "In a move: stop before the source is retired."},
              {"--name NAME", &arguments->name, "Of the new EtcdCluster; if omitted, NAME-quorate, or in a move NAME."},
              {"--tls-secret NAME", &arguments->tls_secret,
               "What a client of the source has: ca.crt, tls.crt and tls.key."},
              {"--auth-secret NAME", &arguments->auth_secret, "The password of the source's root."},
              {"--client-secret NAME", &arguments->client_secret,
               "The source's client CA with its key, or a certificate from it."},
              {"--peer-secret NAME", &arguments->peer_secret, "The same for its peer CA."},
              {"--direct", &arguments->direct, "Reach its Pods by name, and not by kubectl port-forward."},
              {"--accept-losses", &arguments->accepts_losses, "Go on though a setting, name or port is not kept."},
              {"--dry-run", &arguments->dry_run, "Do not offer to create it."},
              {"-y,--yes", &arguments->yes, "Create it without asking."}} +
              arguments->kubectl.parameters() + arguments->output.parameters(),
          [arguments] { return migrate(*arguments); },
          {"quorate migrate --from statefulset/etcd > cluster.yaml",
           "quorate migrate --from statefulset/etcd --tls-secret app --client-secret ca --peer-secret ca --yes",
           "quorate migrate --from etcdcluster/demo --from-context east --context west --domain etcd.west.example"}};
}

}  // namespace quorate::cli
