#include "cli/member_access.h"

#include <algorithm>

#include "api/names.h"
#include "backup/merge/file.h"
#include "lib/base/format.h"
#include "lib/base/trimmed.h"
#include "lib/etcd/users.h"

namespace quorate::cli {
namespace {

constexpr Duration kPatienceWithEtcd = 20s;

class FileSink final : public Sink {
 public:
  FileSink(merge::File file, std::function<void(int64_t)> on_write)
      : file_(std::move(file)), on_write_(std::move(on_write)) {}

  Status write(std::string_view bytes) override {
    on_write_(file_.size());
    return file_.append(bytes);
  }
  Status finish() override { return file_.flush(); }

 private:
  merge::File file_;
  std::function<void(int64_t)> on_write_;
};

Result<etcd::Endpoint> endpoint_at(const Cluster& cluster, const std::string& address) {
  auto certificates = client_certificates(cluster);
  QUORATE_TRY(certificates);
  auto login = root_login(cluster);
  QUORATE_TRY(login);
  etcd::Endpoint endpoint{"dns:///" + address, (*certificates)["ca.crt"], (*certificates)["tls.crt"],
                          (*certificates)["tls.key"]};
  if (!login->contains("password") || !json::flag(cluster.object(), "/status/internal/authEnabled")) return endpoint;
  const etcd::Client anonymous(endpoint);
  // Only this call waits for a connection.
  (void)anonymous.status(kPatienceWithEtcd);
  const std::string user = login->contains("username") ? trimmed(login->at("username")) : "root";
  auto token = etcd::Users(anonymous, kPatienceWithEtcd).authenticate(user, trimmed(login->at("password")));
  QUORATE_TRY(token);
  endpoint.token = *std::move(token);
  return endpoint;
}

}  // namespace

bool needs_tunnel(const json::value& member, bool direct) {
  return !direct && !runs_in_a_pod() && !json::text(member, "/spec/claim").empty();
}

Result<std::string> reach(const json::value& member, int usual_port, bool direct, const KubectlFlags& flags,
                          Tunnel& tunnel) {
  if (needs_tunnel(member, direct)) return tunnel.open(flags, kube::ref_of(member), usual_port);
  const auto client_port = static_cast<int>(json::integer(member, "/spec/clientPort"));
  return api::host_and_port(json::text(member, "/spec/address"), api::port_beside(client_port, usual_port));
}

Result<std::map<std::string, std::string>> client_certificates(const Cluster& cluster) {
  const json::value& object = cluster.object();
  if (!json::flag(object, "/status/clientsUseTLS")) return cluster.secret("");
  if (const std::string given = json::text(object, "/spec/tls/client/secretRef/name"); !given.empty())
    return cluster.secret(given);
  const bool is_issued = !json::at(object, "/spec/tls/client/issuerRef").is_null();
  return cluster.secret((is_issued ? api::issued_client_secret_name : api::client_secret_name)(kube::name_of(object)));
}

Result<std::map<std::string, std::string>> root_login(const Cluster& cluster) {
  if (!json::flag(cluster.object(), "/spec/auth/enabled")) return cluster.secret("");
  const std::string given = json::text(cluster.object(), "/spec/auth/rootPasswordSecretRef/name");
  return cluster.secret(given.empty() ? api::root_secret_name(kube::name_of(cluster.object())) : given);
}

Result<std::string> save_snapshot(const Cluster& cluster, bool direct, const KubectlFlags& flags,
                                  const std::string& file,
                                  const std::function<void(int64_t done, int64_t total)>& progress,
                                  const std::stop_token& stop) {
  auto members = cluster.members();
  QUORATE_TRY(members);
  std::erase_if(*members, [](const json::value& it) { return json::text(it, "/status/state") != "Serving"; });
  if (members->empty())
    return Error{Code::NotFound, "", format("{} has no backup, and no member that serves", cluster.title())};
  const json::value member = std::ranges::max(
      *members, {}, [](const json::value& it) { return json::text(it, "/status/role") == "Follower"; });

  Tunnel tunnel;
  const auto address = reach(member, api::kClientPort, direct, flags, tunnel);
  QUORATE_TRY(address);
  const auto endpoint = endpoint_at(cluster, *address);
  QUORATE_TRY(endpoint);
  const etcd::Client client(*endpoint);
  const auto status = client.status(kPatienceWithEtcd);
  if (!status) return Error{Code::ApiUnreachable, "reach " + kube::name_of(member), status.error().cause};
  auto created = merge::File::create(file);
  QUORATE_TRY(created);
  FileSink sink(*std::move(created), [&](int64_t done) { progress(done, status->db_size); });
  QUORATE_TRY(client.snapshot(sink, kPatienceWithEtcd, stop));
  return kube::name_of(member);
}

}  // namespace quorate::cli
