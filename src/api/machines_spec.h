#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/values.h"
#include "lib/base/time.h"

// What a user asks of Cluster API machines. machines_spec_fields.h describes each field.
namespace quorate::api {

struct ObjectRef {
  std::string api_group;
  std::string kind;
  std::string name;

  bool operator==(const ObjectRef&) const = default;
};

enum class BootstrapFormat { CloudConfig, Ignition, Bottlerocket };

struct MachineFile {
  std::string path;
  std::string content;
  std::string permissions = "0644";
  std::string owner;

  bool operator==(const MachineFile&) const = default;
};

struct MachineUser {
  std::string name;
  std::vector<std::string> groups;
  std::vector<std::string> ssh_authorized_keys;
  std::string shell;
  bool sudo = false;

  bool operator==(const MachineUser&) const = default;
};

struct Proxy {
  std::string url;
  std::vector<std::string> no_proxy;

  bool operator==(const Proxy&) const = default;
};

struct RegistryMirror {
  std::string registry;
  std::string url;
  std::string ca_certificate;

  bool operator==(const RegistryMirror&) const = default;
};

// All that a Machine is made from, besides its static pod. A change here needs a new Machine.
struct MachineRecipe {
  ObjectRef infrastructure_ref;
  std::string kubernetes_version;
  BootstrapFormat format = BootstrapFormat::CloudConfig;
  std::vector<MachineFile> files;
  std::vector<MachineUser> users;
  std::vector<std::string> commands_before;
  std::vector<std::string> commands_after;
  std::optional<Proxy> proxy;
  std::vector<RegistryMirror> registry_mirrors;

  // Equal recipes, and no others, give equal text.
  [[nodiscard]] std::string identity() const;
  bool operator==(const MachineRecipe&) const = default;
};

// In the order of preference.
enum class AddressType { InternalIP, InternalDNS, ExternalIP, ExternalDNS };

struct MachinesHost : MachineRecipe {
  std::string cluster_name;
  std::optional<ObjectRef> control_plane_ref;
  std::optional<AddressType> address_type;
  Duration boot_timeout = 20min;
  Opaque resources;
  Opaque pod_template;

  bool operator==(const MachinesHost&) const = default;
};

std::string name_of(BootstrapFormat format);
std::string name_of(AddressType type);

}  // namespace quorate::api
