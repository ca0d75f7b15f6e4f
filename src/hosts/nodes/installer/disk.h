#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/node.h"

// What Quorate keeps on a node, beside the member's data. docs/nodes.md has the layout.
namespace quorate::installer {

using Files = std::map<std::string, std::string>;  // content by name

inline constexpr const char* kKubeadmManifest = "etcd.yaml";

struct Revision {
  int number = 0;
  std::string digest;
  api::Version version;
  std::string image;
};

struct State {
  std::string member;  // empty if none is installed
  bool kubeadm = false;
  Revision current;
  Revision good;           // differs while the current one is on trial
  bool was_ready = false;  // before that trial, so it must serve to pass
  int last_number = 0;
  std::optional<api::Refusal> refusal;
  std::string tool_image;  // that the copy of the executable came from
};

class Disk {
 public:
  // `root` is empty on the node itself.
  Disk(std::string root, const api::NodeOrder& order);

  [[nodiscard]] std::string home() const { return home_; }
  [[nodiscard]] std::string volume() const { return volume_; }
  [[nodiscard]] std::string manifests() const { return manifests_; }
  [[nodiscard]] std::string path(const std::string& absolute) const { return root_ + absolute; }
  [[nodiscard]] std::string own_manifest() const { return "quorate-" + cluster_ + ".yaml"; }

  // Fails with UnknownFormat on what a later release wrote.
  [[nodiscard]] Result<State> load() const;
  Status save(const State& state) const;

  Status store_revision(int number, const Files& manifests) const;
  [[nodiscard]] Result<Files> revision(int number) const;
  // Keeps the newest few, the good one, and kubeadm's own.
  void prune_revisions(const State& state) const;

  // Takes the names of api/node.h, and touches only files that differ.
  Status write_files(const Files& files) const;
  Status write_manifest(const std::string& name, const std::string& content) const;

 private:
  std::string root_;
  std::string cluster_;
  std::string home_;
  std::string volume_;
  std::string manifests_;
};

// With its parents; it alone is closed to all but its owner.
Status make_private_directory(const std::string& path);
// Where a node's API server finds its certificate for the cluster.
std::string client_directory(const std::string& cluster);

}  // namespace quorate::installer
