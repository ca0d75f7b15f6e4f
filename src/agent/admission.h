#pragma once

#include "agent/record.h"
#include "api/instructions.h"

// Which orders an agent takes, and what they make of its record. Pure. Errors are AgentRefused.
namespace quorate::agent {

Result<Record> with_assignment(Record record, api::Assignment assignment);
// `requested_key` is that of the side's outstanding signing request, if there is one.
Result<Record> with_certificates(Record record, const api::Certificates& certificates,
                                 const std::string& requested_key);

Record with_fence(Record record, const api::Fence& fence);
Record without_fence(Record record, const std::string& request);

// The name of each directory that a PrepareData job makes begins with this.
inline constexpr std::string_view kPreparedPrefix = "data-";
Status check_job(const Record& record, const api::Job& job);

// Why etcd may not be started from this record; empty if it may.
std::string obstacle_to_start(const Record& record);

}  // namespace quorate::agent
