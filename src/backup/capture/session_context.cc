#include "backup/capture/session_context.h"

#include "lib/base/format.h"

namespace quorate::capture {

Result<int64_t> SessionContext::revision() {
  const Progress before = progress.get();
  const auto position = etcd->position(kEtcdLimit);
  QUORATE_TRY(position);
  const int64_t known = std::max(before.stored, before.newest ? before.newest->revision : 0);
  if (position->cluster_id == cluster_id && position->revision >= known) return position->revision;
  progress.update([](Progress& now) { now.obsolete = true; });
  return Error{Code::OtherCluster, "read the revision", "etcd has come back with another history"};
}

void SessionContext::warn(Warning kind, std::string_view consequence, const Status& outcome) {
  if (outcome.failed_with(Code::Cancelled)) return;
  progress.update([&](Progress& now) {
    if (outcome) {
      now.warnings.erase(kind);
      return;
    }
    const std::string text = format("{}: {}", consequence, outcome.error().message());
    if (std::exchange(now.warnings[kind], text) != text) log.warn(text);
  });
}

}  // namespace quorate::capture
