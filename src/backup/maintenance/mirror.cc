#include "backup/maintenance/mirror.h"

#include <algorithm>
#include <future>

#include "backup/maintenance/patience.h"
#include "backup/restore/inspect.h"

namespace quorate::maintenance {
namespace {

using Histories = std::vector<restore::History>;

const restore::History* newest_for(const api::Job& job, const Histories& histories) {
  const auto found = std::find_if(histories.rbegin(), histories.rend(), [&](const restore::History& it) {
    return !it.windows.empty() && (job.history.empty() || it.id == job.history);
  });
  return found == histories.rend() ? nullptr : &*found;
}

bool has_moment(const api::Moment& moment, const Histories& histories) {
  const auto holds = [&](const restore::Window& it) {
    if (moment.to_time) return it.from.time <= *moment.to_time && *moment.to_time <= it.to.time;
    return it.from.revision <= *moment.to_revision && *moment.to_revision <= it.to.revision;
  };
  return std::ranges::any_of(histories, [&](const auto& it) { return std::ranges::any_of(it.windows, holds); });
}

bool is_mirror_better(const api::Job& job, const Histories& own, const Histories& mirrored) {
  if (job.moment != api::Moment()) return !has_moment(job.moment, own) && has_moment(job.moment, mirrored);
  const restore::History* first = newest_for(job, own);
  const restore::History* second = newest_for(job, mirrored);
  if (first == nullptr || second == nullptr) return second != nullptr;
  const api::Point& end = first->windows.back().to;
  const api::Point& other_end = second->windows.back().to;
  // A restore that kept its revision begins a later history at a lower one.
  return first->id == second->id ? other_end.revision > end.revision : other_end.time > end.time;
}

}  // namespace

Result<std::string> choose_store(api::Job& job, Duration patience, const Work& work) {
  if (!job.store || !job.mirror) return std::string();
  work.tell("comparing the backup with its mirror");
  const auto describe = [&](const api::StoreAccess& store) {
    return ask_store_within(patience, work.stop, [&](const std::stop_token& stop) {
      return restore::describe(store, work.scratch, restore::Detail::Outline, stop);
    });
  };
  auto pending = std::async(std::launch::async, describe, *job.mirror);
  const Result<Histories> own = describe(*job.store);
  const Result<Histories> mirrored = pending.get();
  if (!own && !mirrored) return own.error();
  for (const Result<Histories>* listed : {&own, &mirrored}) {
    for (const restore::History& history : *listed ? **listed : Histories()) {
      if (!history.windows.empty())
        job.highest_revision = std::max(job.highest_revision, history.windows.back().to.revision);
    }
  }

  const bool takes_mirror = !own || (mirrored && is_mirror_better(job, *own, *mirrored));
  if (takes_mirror) std::swap(job.store, job.mirror);
  const std::string taken = takes_mirror ? ". It was read from the mirror, " + job.store->url : "";
  if (own && mirrored) return taken;
  const Error& failure = own ? mirrored.error() : own.error();
  const std::string doubt =
      format("{} may hold later writes, and cannot be read: {}", job.mirror->url, failure.message());
  job.mirror.reset();
  if (!job.needs_every_copy && !job.claims_store) return format("{}. Warning: {}", taken, doubt);
  return Error{failure.code, "", doubt + ". To go on without it, leave only the other store in spec.backup"};
}

}  // namespace quorate::maintenance
