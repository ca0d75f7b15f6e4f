#include "operator/orphan_tasks.h"

#include "api/codec.h"
#include "lib/base/format.h"
#include "operator/execute.h"

namespace quorate::operate {
namespace {

// One `kubectl apply` may bring the task just before its cluster.
constexpr Duration kGrace = 3s;

api::TaskStatus ended(const api::EtcdTask& task, Time now) {
  api::TaskStatus status = task.status;
  status.state = status.state == api::TaskState::Pending ? api::TaskState::Rejected : api::TaskState::Failed;
  status.message = format("there is no EtcdCluster {} in the namespace {}: make a new task for one that exists",
                          task.spec.cluster, task.metadata.namespace_name);
  status.finished_at = now;
  return status;
}

}  // namespace

Result<std::optional<Duration>> settle_orphan_tasks(const kube::Client& client, const Objects& tasks, Time now) {
  std::optional<Duration> next;
  for (const json::value& object : tasks) {
    const api::EtcdTask task = api::read_task(object);
    if (task.status.finished() && !task.expiry()) continue;
    const Time due = task.expiry().value_or(task.created + kGrace);
    if (now < due) {
      next = std::min(next.value_or(due - now), due - now);
    } else if (task.status.finished()) {
      QUORATE_TRY(hosts::remove_seen(client, hosts::kTasks, object));
    } else {
      QUORATE_TRY(advance_status(client, hosts::kTasks, object, api::to_json(ended(task, now))));
    }
  }
  return next;
}

}  // namespace quorate::operate
