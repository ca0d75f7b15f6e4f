#pragma once

#include <string>
#include <vector>

#include "cli/source_container.h"

// What the objects of an etcd in a StatefulSet say of it.
namespace quorate::cli {

// What does not carry over, in sentences.
struct Omissions {
  std::vector<std::string> losses;  // a person must accept these
  std::vector<std::string> notes;
};

class StatefulSource {
 public:
  // `services` are all of its namespace.
  StatefulSource(SourceContainer container, std::vector<json::value> services);

  [[nodiscard]] int client_port() const;
  [[nodiscard]] std::vector<std::string> pods() const;
  // The name that it advertises, or else one that its certificate covers.
  [[nodiscard]] std::string address_of(const std::string& pod) const;
  // Those in its clients' certificate that are neither a Pod's nor the loopback's.
  [[nodiscard]] std::vector<std::string> certified_names() const;

  // The parts of an EtcdCluster's spec.
  [[nodiscard]] json::object etcd_options(Omissions& omissions) const;
  [[nodiscard]] json::object pods_host(const json::value& etcd_options, Omissions& omissions) const;
  [[nodiscard]] json::object client_service(Omissions& omissions) const;

 private:
  [[nodiscard]] std::string flag(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names_in_certificate() const;
  [[nodiscard]] bool selects_pods(const json::value& service) const;
  [[nodiscard]] int64_t target_of(const json::value& service_port) const;

  SourceContainer container_;
  std::vector<json::value> services_;
  SourceContainer::Settings settings_;  // of the first Pod
};

}  // namespace quorate::cli
