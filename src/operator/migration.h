#pragma once

#include "operator/view.h"

namespace quorate::operate {

// Has an agent look at what bootstrap.join names, for as long as that matters.
void observe_migration(View& view, Memory& memory, Freshness freshness);

// From the entries of join's two Secrets, either of which may have none. Fails with SecretUnusable.
Result<api::SourceAccess> read_source_access(std::vector<std::string> endpoints, hosts::SecretData tls,
                                             hosts::SecretData auth);

}  // namespace quorate::operate
