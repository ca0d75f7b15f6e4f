#pragma once

#include "lib/base/json.h"
#include "lib/base/result.h"
#include "lib/net/http.h"

namespace quorate::kube {

// From a Status object. The operation is left for the caller to fill in, here and below.
Error error_from_status(const json::value& status);

// From a refusal, which a proxy may have written. It never quotes the request's token.
Error error_from_response(const net::Request& request, const net::Response& response);
// Nor anything in the request's body, which is a Secret or a patch of one.
Error error_about_secret(const net::Request& request, const net::Response& response);

}  // namespace quorate::kube
