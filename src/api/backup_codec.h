#pragma once

#include <string>
#include <string_view>

#include "api/backup.h"

// Orders and reports as JSON on one line, as they pass between the operator, the agent and its helpers. Fields that
// the reader does not know are ignored. Failures are InvalidMessage.
namespace quorate::api {

std::string encode(const CaptureOrder& order);
std::string encode(const CaptureReport& report);
std::string encode(const HandoverRecord& record);
std::string encode(const Job& job);
std::string encode(const JobReport& report);

template <typename Message>
Result<Message> decode(std::string_view text);

}  // namespace quorate::api
