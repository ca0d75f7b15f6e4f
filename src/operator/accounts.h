#pragma once

#include "operator/view.h"
#include "plan/core/actions.h"

// EtcdUsers and root: their passwords, which follow from the control CA's seed, and their Secrets.
namespace quorate::operate {

void observe_accounts(View& view, hosts::Lookups& lookups);
// Once etcd has the users of the action.
Status record_applied(const kube::Client& client, const View& view, const plan::SetAccounts& action);
Status sync_root_secret(const kube::Client& client, const View& view);
Status publish_user_secret(const kube::Client& client, const View& view, const plan::PublishUserSecret& action);
// Says on each that its cluster does not exist.
Status tell_orphan_users(const kube::Client& client, const Objects& users);

}  // namespace quorate::operate
