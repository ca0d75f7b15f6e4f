#pragma once

#include "backup/stores/service.h"

namespace quorate::stores {

// The call's headers, with those of Signature Version 4 for S3. All of them are signed, and so is the body.
net::Headers sign_for_s3(const Call& call, const std::string& host, const std::string& region,
                         const Credential& credential, Time now);

}  // namespace quorate::stores
