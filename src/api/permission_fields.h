#pragma once

#include "api/accounts.h"
#include "api/fields.h"

// What both an EtcdUser and a job hold.
namespace quorate::api {

constexpr auto names(Of<Access>) { return std::array{"Read", "Write", "ReadWrite"}; }

void fields(Of<Permission>, auto& field) {
  field("prefix", &Permission::prefix, "The keys that begin with this. An empty one is all keys.",
        Rules{.required = true, .schema = R"({"maxLength":1024})"});
  field("access", &Permission::access, "What the user may do with them.");
}

}  // namespace quorate::api
