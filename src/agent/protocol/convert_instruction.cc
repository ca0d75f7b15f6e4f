#include "agent/protocol/convert.h"
#include "api/backup_codec.h"

namespace quorate::protocol {
namespace {

struct InstructionEncoder {
  wire::Instruction& message;

  void operator()(const api::Fence& fence) const {
    message.mutable_fence()->set_request(fence.request);
    message.mutable_fence()->set_epoch(fence.epoch);
  }
  void operator()(const api::Unfence& it) const { message.set_unfence(it.request); }
  void operator()(const api::SetCapture& it) const { message.set_set_capture(it.order ? api::encode(*it.order) : ""); }
  void operator()(const api::StartJob& it) const { message.set_start_errand(api::encode(it.job)); }
  void operator()(const api::DropJob& it) const { message.set_drop_errand(it.request); }
};

template <typename Kind, typename Content>
Result<api::Instruction> holding(const std::string& text) {
  auto content = api::decode<Content>(text);
  QUORATE_TRY(content);
  return api::Instruction(Kind{*std::move(content)});
}

}  // namespace

wire::Instruction to_wire(const api::Instruction& instruction) {
  wire::Instruction message;
  std::visit(InstructionEncoder{message}, instruction);
  return message;
}

Result<api::Instruction> from_wire(const wire::Instruction& message) {
  using api::Instruction;
  switch (message.kind_case()) {
    case wire::Instruction::kFence: return Instruction(api::Fence{message.fence().request(), message.fence().epoch()});
    case wire::Instruction::kUnfence: return Instruction(api::Unfence{message.unfence()});
    case wire::Instruction::kSetCapture:
      if (message.set_capture().empty()) return Instruction(api::SetCapture{});
      return holding<api::SetCapture, api::CaptureOrder>(message.set_capture());
    case wire::Instruction::kStartErrand: return holding<api::StartJob, api::Job>(message.start_errand());
    case wire::Instruction::kDropErrand: return Instruction(api::DropJob{message.drop_errand()});
    case wire::Instruction::KIND_NOT_SET: break;
  }
  return Error{Code::AgentRefused, "read an instruction", "this agent is too old to understand it"};
}

}  // namespace quorate::protocol
