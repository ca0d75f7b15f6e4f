#pragma once

#include "operator/view.h"
#include "plan/core/actions.h"

// The Secrets with which stores are reached.
namespace quorate::operate {

// Reads those that the spec and the unfinished tasks refer to.
void observe_store_secrets(View& view, hosts::Lookups& lookups);

// The instruction, with access to the action's store.
api::Instruction with_access(const View& view, const plan::Instruct& action);

}  // namespace quorate::operate
