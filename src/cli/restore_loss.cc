#include "cli/restore_loss.h"

#include "lib/base/format.h"

namespace quorate::cli {

Result<Loss> foresee_loss(const std::string& cluster, const KubectlFlags& kubectl, const api::Moment& moment,
                          const std::stop_token& stop) {
  const auto target = Target::open({.name = cluster, .kubectl = kubectl}, {.backup = true}, stop);
  QUORATE_TRY(target);
  query::Reader& reader = (*target)->reader();
  const auto place = reader.locate(moment);
  (*target)->pause();
  QUORATE_TRY(place);
  const auto& chains = reader.archive().chains();
  if (place->chain == nullptr) return Error{Code::NoBackup, "", "spec.backup.url names a snapshot"};

  // Each revision is one write. An epoch begins far ahead, and that jump is none.
  int64_t writes = place->chain->end().revision - place->revision;
  for (const restore::Chain& later : std::span(place->chain + 1, chains.data() + chains.size())) {
    if (!later.objects.fulls.empty()) writes += later.end().revision - later.objects.fulls.front().revision;
  }
  return Loss{json_of(*place), writes,
              format("Going back to {} undoes {} up to {}, and all that come after.", (*target)->describe(*place),
                     maintenance::count_of(writes, "later write"), format_time(chains.back().end().time))};
}

}  // namespace quorate::cli
