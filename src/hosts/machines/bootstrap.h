#pragma once

#include "hosts/member_pod.h"
#include "hosts/objects.h"

// What a new Machine is given to run: one static pod under a standalone kubelet, and the user's additions.
namespace quorate::hosts::machines {

// `credentials` has the member's token and the control CA's certificate, and no key.
std::string render_manifest(const api::Metadata& cluster, const api::EtcdMember& member, const SecretData& credentials,
                            const Images& images);
// Fails with Invalid for what the format cannot carry.
Result<std::string> render_bootstrap(const api::MachineRecipe& recipe, const std::string& manifest);

// Why the recipe's provider must not be given its format; empty if it may.
std::string objection_to_format(const api::MachineRecipe& recipe);

}  // namespace quorate::hosts::machines
