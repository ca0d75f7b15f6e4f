#pragma once

#include "operator/view.h"
#include "plan/actions.h"

// The actions that make and hand out keys and certificates.
namespace quorate::operate {

Status make_control_ca(const kube::Client& client, const View& view);
Status add_authority(const kube::Client& client, const View& view, const plan::AddAuthority& action);
Status drop_old_authorities(const kube::Client& client, const View& view, api::Side side);
Status issue_leaf(control::Link& agent, const View& view, const plan::IssueLeaf& action);
Status publish_client_secret(const kube::Client& client, const View& view, const std::string& authority);

std::optional<plan::ClientSecret> observe_client_secret(const api::Metadata& cluster, const json::value& secret);

}  // namespace quorate::operate
