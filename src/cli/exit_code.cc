#include "cli/exit_code.h"

#include <array>
#include <string_view>

namespace quorate::cli {
namespace {

using enum ExitCode;

constexpr auto kExitCodes = std::to_array<std::pair<Code, ExitCode>>({
    {Code::InvalidFlag, Usage},
    {Code::InvalidTime, Usage},
    {Code::InvalidStore, Usage},
    {Code::InvalidKey, Usage},
    {Code::InvalidConfig, Usage},
    {Code::Invalid, Usage},
    {Code::NotConfirmed, Refused},
    {Code::TaskRejected, Refused},
    {Code::StoreInUse, Refused},
    {Code::Occupied, Refused},
    {Code::WouldDegrade, Refused},
    {Code::SourceRefused, Refused},
    {Code::SettingRefused, Refused},
    {Code::NotFound, NotFound},
    {Code::NoBackup, NotFound},
    {Code::OutsideWindow, NotFound},
    {Code::StoreMissing, NotFound},
    {Code::StoreUnreachable, Unavailable},
    {Code::StoreRefused, Unavailable},
    {Code::ApiUnreachable, Unavailable},
    {Code::CredentialsUnavailable, Unavailable},
    {Code::Unauthorized, Unavailable},
    {Code::Forbidden, Unavailable},
    {Code::BrokenChain, BadBackup},
    {Code::DamagedObject, BadBackup},
    {Code::WrongKey, BadBackup},
    {Code::UnknownFormat, BadBackup},
    {Code::WrongVersion, BadBackup},
    {Code::VerificationFailed, BadBackup},
    {Code::Cancelled, Interrupted},
});

}  // namespace

ExitCode exit_code_of(const Error& error) {
  for (const auto& [code, exit_code] : kExitCodes) {
    if (code == error.code) return exit_code;
  }
  return Failure;
}

}  // namespace quorate::cli
