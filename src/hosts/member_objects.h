#pragma once

#include <string>

#include "api/member.h"
#include "hosts/objects.h"

// What a member has on every kind of host.
namespace quorate::hosts {

// A Secret that is absent is null.
struct MemberObjects {
  api::Metadata cluster;
  api::EtcdMember member;
  json::value member_object;
  json::value secret;
  SecretData credentials;  // what the Secret should hold
};

json::value render_member(const api::Metadata& cluster, const std::string& name, const api::MemberSpec& spec);
json::value render_credentials(const MemberObjects& objects);
// Makes the member's Secret hold `credentials`.
Status keep_credentials(const kube::Client& client, const MemberObjects& objects);
// What makes the Services select a Pod. It changes in place for a member that begins a new epoch.
json::object epoch_metadata(const MemberObjects& objects);

// What Quorate keeps on a claim or a Machine, the member's spec included: those outlive the member.
json::object claim_metadata(const MemberObjects& objects);
// Fails for one that carries no spec, or a spec in a format that this release does not know.
Result<api::MemberSpec> read_claim(const json::value& claim);
bool is_set_aside(const json::value& claim);

}  // namespace quorate::hosts
