#pragma once

#include "agent/protocol/agent.pb.h"
#include "api/accounts.h"
#include "api/commands.h"
#include "api/instructions.h"
#include "api/source.h"
#include "lib/base/result.h"

// Between the api types and their form on the wire.
namespace quorate::protocol {

wire::EtcdConfig to_wire(const api::EtcdConfig& config);
api::EtcdConfig from_wire(const wire::EtcdConfig& message);

wire::Assignment to_wire(const api::Assignment& assignment);
api::Assignment from_wire(const wire::Assignment& message);

wire::Side to_wire(api::Side side);
Result<api::Side> from_wire(wire::Side side);

wire::Certificates to_wire(const api::Certificates& certificates);
Result<api::Certificates> from_wire(const wire::Certificates& message);

wire::Command to_wire(const api::Command& command);
// Refuses a command from a newer operator.
Result<api::Command> from_wire(const wire::Command& message);

wire::Instruction to_wire(const api::Instruction& instruction);
Result<api::Instruction> from_wire(const wire::Instruction& message);

wire::Peer to_wire(const api::Peer& peer);
api::Peer from_wire(const wire::Peer& message);

wire::Accounts to_wire(const api::Accounts& accounts);
api::Accounts from_wire(const wire::Accounts& message);

wire::SourceCall to_wire(const api::SourceAccess& access);
api::SourceAccess from_wire(const wire::SourceCall& message);

wire::SourceReport to_wire(const api::SourceReport& report);
api::SourceReport from_wire(const wire::SourceReport& message);

wire::Report to_wire(const api::Report& report);
// `clock_offset` is the receiver's clock less the sender's.
api::Report from_wire(const wire::Report& message, Duration clock_offset);

}  // namespace quorate::protocol
