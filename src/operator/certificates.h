#pragma once

#include "operator/view.h"
#include "plan/core/actions.h"

// The actions that make and hand out keys and certificates.
namespace quorate::operate {

Status make_control_ca(const kube::Client& client, const View& view);
Status add_authority(const kube::Client& client, const View& view, const plan::AddAuthority& action);
Status drop_old_authorities(const kube::Client& client, const View& view, api::Side side);
// `signing_request` is not called for a Provided leaf, which brings its key.
Result<api::Certificates> make_leaf(const View& view, const plan::IssueLeaf& action,
                                    const std::function<Result<std::string>()>& signing_request);
Result<StoredAuthority> make_authority(const std::string& cluster, api::Side side, Time now);
// The Secret for applications, with a new key.
Result<json::value> render_client_secret(const View& view, const std::string& authority);
Status publish_client_secret(const kube::Client& client, const View& view, const std::string& authority);

std::optional<plan::ClientSecret> observe_client_secret(const api::Metadata& owner, const json::value& secret);

// Never a blind write: a Secret that has appeared or changed since the view was taken is not overwritten.
Status write_secret(const kube::Client& client, const View& view, const json::value& secret);

struct Holder {
  std::string authority;  // empty for no certificate
  std::string name;
  bool with_trust = false;
};
// A Secret with `data` and a client's TLS files, which observe_client_secret() reads.
Result<json::value> render_credentials(const View& view, json::object metadata, const Holder& holder,
                                       hosts::SecretData data, const char* type);

}  // namespace quorate::operate
