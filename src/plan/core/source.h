#pragma once

#include <optional>
#include <string>

#include "api/cluster_spec.h"
#include "api/source.h"

namespace quorate::plan {

// Why members of this spec and release cannot join that cluster now; the message says what to do.
std::optional<std::string> objection_to_source(const api::SourceReport& source, const api::ClusterSpec& spec,
                                               api::Version version);

}  // namespace quorate::plan
