#pragma once

#include <optional>

#include "hosts/member_objects.h"
#include "hosts/nodes/static_pod.h"

// The ordinary Pods of the Nodes host. A guard stands for a member's static pod before the Services and the budget. An
// installer changes a node, and stays when it has ended, as the record of what is there.
namespace quorate::hosts::nodes {

// The entry of a member's Secret that holds its node's files.
inline constexpr const char* kFilesKey = "files.json";

std::string installer_name(const std::string& member);
std::string surveyor_name(const std::string& cluster, const std::string& node);

json::value render_guard(const MemberObjects& objects, const Images& images);
json::value render_installer(const MemberObjects& objects, const api::NodeOrder& order, const Images& images);
// `earlier` stands until the new survey has ended.
json::value render_surveyor(const api::EtcdCluster& cluster, const std::string& node,
                            const std::optional<api::NodeReport>& earlier, const Images& images);

struct Installer {
  api::NodeOrder order;
  Time created;
  bool has_ended = false;
  std::optional<api::NodeReport> report;
  std::string obstacle;  // why it does not start, if waiting will not help
};

// Nothing for a null Pod.
std::optional<Installer> observe_installer(const json::value& pod);

}  // namespace quorate::hosts::nodes
