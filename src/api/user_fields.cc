#include "api/codec.h"
#include "api/condition_fields.h"
#include "api/definition.h"
#include "api/permission_fields.h"

namespace quorate::api {

constexpr auto names(Of<Login>) { return std::array{"Certificate", "Password"}; }

void fields(Of<UserSpec>, auto& field) {
  field("cluster", &UserSpec::cluster, "The EtcdCluster, in this namespace.",
        Rules{.required = true,
              .checks = {{"self == oldSelf", "cannot be changed: make a new EtcdUser"}},
              .schema = R"({"maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"})"});
  field("permissions", &UserSpec::permissions, "All that the user may do.",
        Rules{.schema = R"({"maxItems":100,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["prefix"]})"});
  field("secretName", &UserSpec::secret_name,
        "The Secret that gets its password and, with auth on and Managed client TLS, its certificate; if omitted, "
        "NAME-etcd-user.",
        Rules{.schema = R"({"maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"})"});
  field("login", &UserSpec::login,
        "Certificate: its certificate identifies it, and so does its password. Password: its certificate has no common "
        "name, as etcd's HTTP gateway requires, and only admits it to TLS.");
}

void fields(Of<UserStatus>, auto& field) {
  field("observedGeneration", &UserStatus::observed_generation, "The generation that this status describes.");
  field("conditions", &UserStatus::conditions,
        "Ready: the Secret is there, and etcd enforces these permissions. Until then, also Reconciling or Stalled.",
        Rules{.schema = kConditionList});
  field("secretName", &UserStatus::secret_name, "Its Secret.");
  field("rotation", &UserStatus::rotation,
        "The UID of the last task that gave it new credentials, or what a move has carried over.");
  field("applied", &UserStatus::applied, "Quorate's own: identifies what etcd was last given for this user.");
}

EtcdUser read_user(const json::value& object) {
  EtcdUser user;
  std::vector<std::string> invalid;
  user.metadata = read_metadata(object);
  read_into(json::at(object, "/spec"), user.spec, "spec", invalid);
  read_into(json::at(object, "/status"), user.status, "status", invalid);
  return user;
}

json::value to_json(const UserStatus& status) { return write_value(status); }

json::object user_definition() {
  const Rules rules{.checks = {{"has(self.secretName) == has(oldSelf.secretName) && "
                                "(!has(self.secretName) || self.secretName == oldSelf.secretName)",
                                "secretName cannot be changed: make a new EtcdUser"}}};
  json::array checks;
  checks.emplace_back(json::object{{"rule", "self.metadata.name != 'root'"},
                                   {"message", "root is the cluster's own user: see its spec.auth"}});
  checks.emplace_back(json::object{{"rule", "self.metadata.name.size() <= 63"},
                                   {"message", "metadata.name is too long for a certificate: at most 63 characters"}});
  return render_definition(
      {.kind = "EtcdUser",
       .short_name = "eu",
       .description = "One user of an EtcdCluster's etcd, with this object's name. Deleting it revokes the user.",
       .spec = plain::annotate(schema_of<UserSpec>(true), "What you ask for.", {}, rules),
       .status = plain::annotate(schema_of<UserStatus>(false), "How it stands.", {},
                                 {.schema = R"({"default":{"observedGeneration":-1}})"}),
       .checks = checks,
       .columns = {{"Cluster", "string", ".spec.cluster"},
                   {"Ready", "string", ".status.conditions[0].status"},
                   {"State", "string", ".status.conditions[0].reason"},
                   {"Secret", "string", ".status.secretName"}}});
}

}  // namespace quorate::api
