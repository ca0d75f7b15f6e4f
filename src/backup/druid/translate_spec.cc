#include <algorithm>
#include <array>
#include <set>

#include "api/owned_flags.h"
#include "backup/druid/resources.h"
#include "lib/base/format.h"

namespace quorate::druid {
namespace {

using json::object;

constexpr auto kSchemes = std::to_array<std::pair<std::string_view, const char*>>({
    {"S3", "s3"},
    {"aws", "s3"},
    {"stackit", "s3"},
    {"ECS", "s3"},
    {"dell", "s3"},
    {"OCS", "s3"},
    {"openshift", "s3"},
    {"OSS", "s3"},
    {"alicloud", "s3"},
    {"ABS", "azblob"},
    {"azure", "azblob"},
    {"GCS", "gs"},
    {"gcp", "gs"},
    {"Swift", "swift"},
    {"openstack", "swift"},
});

std::string dotted(std::string path) {
  std::ranges::replace(path, '/', '.');
  return "spec" + path;
}

Error refusal(const std::string& path, const std::string& cause) {
  return {Code::SettingRefused, "", dotted(path) + " " + cause};
}

// Otherwise whoever may make an Etcd in one namespace could read the Secrets of any.
Result<std::string> secret_at(const json::value& owner, const std::string& path) {
  const std::string ns = json::text(owner, "/spec" + path + "/namespace");
  if (!ns.empty() && ns != json::text(owner, "/metadata/namespace")) return refusal(path, "names another namespace");
  return json::text(owner, "/spec" + path + "/name");
}

// Knows which settings have been taken, so that no other goes unmentioned.
class Translator {
 public:
  explicit Translator(const json::value& etcd) : etcd_(etcd), name_(json::text(etcd, "/metadata/name")) {}

  Result<Translation> run(int inherited) && {
    result_.spec["replicas"] = take("/replicas");
    const auto annotations = json::strings(etcd_, "/metadata/annotations");
    if (annotations.contains(kVersionAnnotation)) result_.spec["version"] = annotations.at(kVersionAnnotation);
    if (annotations.contains("druid.gardener.cloud/disable-etcd-runtime-component-creation")) {
      return Error{Code::SettingRefused, "",
                   "the annotation disable-etcd-runtime-component-creation is for static pods: use hosts.nodes"};
    }
    for (const auto& [path, usual] : {std::pair("/etcd/clientPort", 2379), {"/etcd/serverPort", 2380}}) {
      if (text(path, std::to_string(usual)) != std::to_string(usual)) return refusal(path, format("must be {}", usual));
    }
    add_options();
    QUORATE_TRY(add_tls("client", "/etcd/clientUrlTls"));
    QUORATE_TRY(add_tls("peer", "/etcd/peerUrlTls"));
    QUORATE_TRY(add_backup());
    add_pods();
    QUORATE_TRY(add_join(inherited));
    note_ignored(json::at(etcd_, "/spec"), "");
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has(const std::string& path) const { return !json::at(etcd_, "/spec" + path).is_null(); }
  const json::value& take(const std::string& path) {
    taken_.insert(path);
    return json::at(etcd_, "/spec" + path);
  }
  std::string text(const std::string& path, const std::string& usual) {
    const json::value& value = take(path);
    if (value.is_null()) return usual;
    return value.is_string() ? json::text(value, "") : json::dump(value);
  }
  void copy(const std::string& path, object& target, const char* key) {
    if (const json::value& value = take(path); !value.is_null()) target[key] = value;
  }

  void add_options() {
    object flags{{"snapshot-count", text("/etcd/snapshotCount", "10000")},
                 {"enable-grpc-gateway", text("/etcd/enableGRPCGateway", "false")},
                 {"metrics", text("/etcd/metrics", "basic")}};
    copy("/etcd/backendBboltFreelistType", flags, "backend-bbolt-freelist-type");
    const std::string history = api::auto_compaction_of(text("/sharedConfig/autoCompactionMode", "periodic"),
                                                        text("/sharedConfig/autoCompactionRetention", "30m"));
    result_.spec["etcd"] = object{{"autoCompaction", history}, {"flags", flags}};
    if (const auto quota = text("/etcd/quota", ""); !quota.empty()) result_.spec["etcd"].as_object()["quota"] = quota;
    // Gardener derives its NetworkPolicies from the client Service's ports.
    object service{{"includePeerPort", true}};
    for (const char* key : {"annotations", "labels", "trafficDistribution"})
      copy(format("/etcd/clientService/{}", key), service, key);
    result_.spec["clientService"] = std::move(service);
  }

  // ca.crt from one Secret, and the pair from another.
  Result<object> add_pair(const std::string& path, const std::string& holder, const std::string& suffix) {
    const auto ca = secret_at(etcd_, path + "/tlsCASecretRef");
    QUORATE_TRY(ca);
    const auto pair = secret_at(etcd_, path + "/" + holder);
    QUORATE_TRY(pair);
    const std::string key = json::text(etcd_, "/spec" + path + "/tlsCASecretRef/dataKey");
    Recipe& recipe = result_.secrets.emplace_back(Recipe{format("{}-druid-{}", name_, suffix), {}});
    recipe.parts.push_back({*ca, {{key.empty() ? "ca.crt" : key, "ca.crt"}}});
    if (!pair->empty()) recipe.parts.push_back({*pair, {{"tls.crt", "tls.crt"}, {"tls.key", "tls.key"}}});
    return object{{"name", recipe.name}};
  }

  Status add_tls(const char* side, const std::string& path) {
    object tls{{"mode", "Disabled"}};
    if (!take(path).is_null()) {
      const auto secret = add_pair(path, "serverTLSSecretRef", side);
      QUORATE_TRY(secret);
      tls = {{"mode", "Provided"}, {"secretRef", *secret}};
    }
    if (!result_.spec.contains("tls")) result_.spec["tls"] = object{};
    result_.spec["tls"].as_object()[side] = std::move(tls);
    return {};
  }

  Status add_backup() {
    // With no store, its other settings have no effect under etcd-druid either.
    const bool has_store = has("/backup/store/provider");
    take(has_store ? "/backup/store" : "/backup");
    if (!has_store) return {};
    auto store = translate_store(etcd_, "/backup/store", name_ + "-druid-store");
    QUORATE_TRY(store);
    object backup{{"url", store->url}, {"deltaPeriod", text("/backup/deltaSnapshotPeriod", "20s")}};
    copy("/backup/fullSnapshotSchedule", backup, "fullSchedule");
    // That policy's last snapshot is four weeks old.
    if (json::text(etcd_, "/spec/backup/garbageCollectionPolicy") == "Exponential") {
      backup["retention"] = "4w";
      take("/backup/garbageCollectionPolicy");
    }
    if (!store->secret.name.empty()) {
      backup["secretRef"] = object{{"name", store->secret.name}};
      result_.secrets.push_back(std::move(store->secret));
    }
    result_.spec["backup"] = std::move(backup);
    return {};
  }

  void add_pods() {
    object labels = json::from_strings(json::strings(take("/labels"), ""));
    labels["app.kubernetes.io/part-of"] = name_;
    object metadata{{"labels", std::move(labels)}};
    copy("/annotations", metadata, "annotations");
    object spec;
    copy("/priorityClassName", spec, "priorityClassName");
    copy("/schedulingConstraints/affinity", spec, "affinity");
    copy("/schedulingConstraints/topologySpreadConstraints", spec, "topologySpreadConstraints");
    if (result_.spec.contains("backup") && has("/backup/resources")) {
      spec["containers"] = json::array(1, object{{"name", "backup"}, {"resources", take("/backup/resources")}});
    }
    object storage{{"size", text("/storageCapacity", "16Gi")}};
    copy("/storageClass", storage, "className");
    object pods{{"storage", std::move(storage)}, {"template", object{{"metadata", metadata}, {"spec", spec}}}};
    copy("/etcd/resources", pods, "resources");
    result_.spec["hosts"] = object{{"pods", std::move(pods)}};
  }

  Status add_join(int inherited) {
    const bool tls = has("/etcd/clientUrlTls");
    json::array endpoints = json::items(take("/etcd/bootstrapWithExistingCluster"), "/clientEndpoints");
    if (inherited > 0) endpoints.clear();
    for (int ordinal = 0; ordinal < inherited; ++ordinal) {
      endpoints.emplace_back(format("{0}://{1}-{2}.{1}-peer.{3}.svc:2379", tls ? "https" : "http", name_, ordinal,
                                    json::text(etcd_, "/metadata/namespace")));
    }
    if (endpoints.empty()) return {};
    object join{{"endpoints", std::move(endpoints)}};
    if (tls) {
      const auto secret = add_pair("/etcd/clientUrlTls", "clientTLSSecretRef", "caller");
      QUORATE_TRY(secret);
      join["tlsSecretRef"] = *secret;
    }
    result_.spec["bootstrap"] = object{{"join", std::move(join)}};
    return {};
  }

  void note_ignored(const json::value& setting, const std::string& path) {
    if (taken_.contains(path)) return;
    if (!setting.is_object()) return result_.ignored.push_back(dotted(path));
    for (const auto& entry : setting.get_object())
      note_ignored(entry.value(), format("{}/{}", path, std::string_view(entry.key())));
  }

  const json::value& etcd_;
  const std::string name_;
  std::set<std::string> taken_;
  Translation result_;
};

}  // namespace

Result<Store> translate_store(const json::value& object, const std::string& path, const std::string& secret_name) {
  const json::value& store = json::at(object, "/spec" + path);
  const std::string provider = json::text(store, "/provider");
  const auto* scheme = std::ranges::find(kSchemes, provider, [](const auto& it) { return it.first; });
  if (scheme == kSchemes.end())
    return refusal(path + "/provider", format("'{}' is no object store: use S3, ABS, GCS or Swift", provider));
  const std::string bucket = json::text(store, "/container");
  if (bucket.empty()) return refusal(path + "/container", "must name the bucket");
  const auto secret = secret_at(object, path + "/secretRef");
  QUORATE_TRY(secret);

  Store result{format("{}://{}/{}", scheme->second, bucket, json::text(store, "/prefix")), {}};
  if (!secret->empty()) result.secret.parts.push_back({*secret, {}});
  if (const std::string url = json::text(store, "/endpointOverride"); !url.empty())
    result.secret.entries["endpoint"] = url;
  if (!result.secret.parts.empty() || !result.secret.entries.empty()) result.secret.name = secret_name;
  return result;
}

Result<Translation> translate_etcd(const json::value& etcd, int inherited) { return Translator(etcd).run(inherited); }

}  // namespace quorate::druid
