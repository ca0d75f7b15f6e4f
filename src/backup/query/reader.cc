#include "backup/query/reader.h"

#include <algorithm>

#include "backup/restore/goal.h"
#include "backup/restore/meter.h"
#include "lib/base/format.h"

namespace quorate::query {
namespace {

using restore::Chain;

std::optional<restore::Window> window_of(const Place& place) {
  for (const restore::Window& window : place.chain->windows()) {
    if (place.revision <= window.to.revision) return window;
  }
  return std::nullopt;
}

Error cannot_read(const api::Moment& moment, Error error) {
  error.operation = "read " + restore::describe_moment(moment);
  return error;
}

}  // namespace

Status Reader::choose_epoch(int64_t epoch) {
  const Chain* nearest = nullptr;
  for (const Chain& chain : archive_.chains()) {
    if (chain.epoch == 0 || chain.objects.fulls.empty()) continue;
    if (nearest == nullptr || std::abs(chain.epoch - epoch) <= std::abs(nearest->epoch - epoch)) nearest = &chain;
  }
  if (nearest == nullptr)
    return Error{Code::NotFound, "", "nothing here tells of epochs, as only Quorate's backups do"};
  if (nearest->epoch != epoch)
    return Error{Code::NotFound, "", format("the backup has no epoch {}; the nearest is {}", epoch, nearest->epoch)};
  options_.history = nearest->objects.cluster_id;
  return {};
}

Result<Place> Reader::locate(const api::Moment& moment) {
  if (const auto& key = archive_.plain_snapshot()) {
    const auto base = load(restore::Format::Snapshot, *key);
    if (!base) return restore::is_flaw(base.error()) ? restore::as_refusal(base.error()) : base.error();
    const int64_t oldest = std::max<int64_t>((*base)->compaction(), 1);
    const int64_t newest = (*base)->revision();
    const int64_t revision = moment.to_revision.value_or(newest);
    if (!moment.to_time && revision >= oldest && revision <= newest) return Place{.revision = revision};
    return cannot_read(moment, {Code::OutsideWindow, "",
                                format("a snapshot has no times, and this one has revisions {} to {}. The nearest is "
                                       "revision {}",
                                       oldest, newest, std::clamp(revision, oldest, newest))});
  }
  const auto chain = restore::choose_chain(archive_, moment, options_.history, warnings_);
  if (!chain) return cannot_read(moment, chain.error());
  const auto goal = restore::find_goal(archive_, **chain, moment);
  QUORATE_TRY(goal);
  if (!goal->is_certain) {
    return cannot_read(
        moment, {Code::BrokenChain, "",
                 format("the backup has a gap at that time. The nearest before it is revision {}", goal->revision)});
  }
  QUORATE_TRY(archive_.refuse_plain_objects_for(**chain, goal->revision));
  Place place{*chain, goal->revision};
  if (!moment.to_revision) place.time = moment.to_time ? Time(*moment.to_time) : Time((*chain)->end().time);
  return place;
}

Result<Place> Reader::locate_before(const Place& end, Time time) const {
  const auto window = window_of(end);
  if (!window || window->from.revision > end.revision) return end;
  if (time <= window->from.time) return Place{end.chain, window->from.revision, window->from.time};
  const auto goal = restore::find_goal(archive_, *end.chain, {.to_time = time});
  QUORATE_TRY(goal);
  return Place{end.chain, std::clamp(goal->revision, window->from.revision, end.revision), time};
}

bool Reader::leads_to(const Place& from, const Place& to) {
  if (from.chain != to.chain || from.revision > to.revision) return false;
  if (from.chain == nullptr) return true;
  const auto window = window_of(from);
  return window && to.revision <= window->to.revision;
}

Result<Reader::Base> Reader::load(restore::Format format, const std::string& key) {
  if (loaded_.first == key) return loaded_.second;
  loaded_ = {};
  restore::Meter fetching(options_, "fetching the full snapshot");
  restore::Meter checking(options_, "checking the full snapshot");
  auto base = archive_.load_full(format, key, scratch_, fetching.pulse(), checking.pulse());
  QUORATE_TRY(base);
  loaded_ = {key, std::make_shared<const merge::Snapshot>(*std::move(base))};
  return loaded_.second;
}

Result<Reader::Base> Reader::load_for(const Place& place) {
  if (place.chain == nullptr) return load(restore::Format::Snapshot, archive_.plain_snapshot().value_or(""));
  std::optional<Error> flaw;
  const auto& fulls = place.chain->objects.fulls;
  for (auto full = fulls.rbegin(); full != fulls.rend(); ++full) {
    if (full->revision > place.revision) continue;
    auto base = load(place.chain->format, full->key);
    if (!base && !restore::is_flaw(base.error())) return base;
    if (!base && !flaw) flaw = base.error();
    if (!base || (*base)->compaction() > place.revision) continue;
    if (flaw) warnings_.push_back("went round a flaw: " + flaw->message());
    return base;
  }
  if (flaw) return restore::as_refusal(*flaw);
  return Error{Code::BrokenChain, "", format("no full snapshot leads to revision {}", place.revision)};
}

Status Reader::visit_rows(const merge::Snapshot& base, int64_t last, const merge::ChangeVisitor& visit) const {
  restore::Meter meter(options_, "reading the full snapshot");
  int64_t done = 0;
  return base.visit_rows([&](const merge::Snapshot::Row& row) -> Status {
    QUORATE_TRY(meter.report(done += static_cast<int64_t>(row.size), base.database().file().size()));
    if (row.key.revision.main > last) return {};
    merge::Change change{.entry = row.entry, .deleted = row.key.tombstone};
    change.entry.mod_revision = row.key.revision.main;
    return visit(change);
  });
}

Status Reader::visit_deltas(const Place& to, int64_t after, const merge::ChangeVisitor& visit) {
  const auto deltas = archive_.deltas_where(*to.chain, [&](const backup::DeltaObject& it) {
    return it.last_revision > after && it.first_revision <= to.revision;
  });
  QUORATE_TRY(deltas);
  restore::Meter meter(options_, "reading the deltas");
  int64_t reached = after;
  int64_t whole = after;  // deltas may overlap, so only what follows the last whole one is new
  std::string flaw;
  const auto broken = [&] {
    return Error{Code::BrokenChain, format("read revision {}", to.revision),
                 format("{}; the nearest before it that can be reached is {}",
                        flaw.empty() ? "a delta is missing" : flaw, reached)};
  };
  const auto visit_change = [&](const merge::Change& change) -> Status {
    const int64_t revision = change.entry.mod_revision;
    if (revision <= whole || revision > to.revision) return {};
    if (revision > reached + 1) return broken();
    reached = revision;
    return visit(change);
  };
  QUORATE_TRY(archive_.read_in_order(to.chain->format, *deltas, visit_change, [&](const auto&, const Status& read) {
    if (!read) flaw = read.error().message();
    whole = reached;
    return meter.report(reached - after, to.revision - after);
  }));
  return reached < to.revision ? broken() : Status();
}

Status Reader::replay(const Place& from, const Place& to, const merge::ChangeVisitor& visit,
                      const BaseVisitor& on_base) {
  const auto base = load_for(from);
  QUORATE_TRY(base);
  if (on_base) QUORATE_TRY(on_base(**base));
  QUORATE_TRY(visit_rows(**base, to.revision, visit));
  return to.revision > (*base)->revision() ? visit_deltas(to, (*base)->revision(), visit) : Status();
}

Status Reader::visit_changes(restore::Span span, const merge::ChangeVisitor& visit) {
  if (archive_.plain_snapshot()) {
    const auto end = locate(span.to);
    QUORATE_TRY(end);
    return replay(*end, *end, [&](const merge::Change& change) {
      return change.entry.mod_revision >= span.from.to_revision.value_or(0) ? visit(change) : Status();
    });
  }
  if (span.history.empty()) span.history = options_.history;
  span.progress = options_.progress;
  const restore::Meter meter(options_, "");
  const auto gaps = restore::visit_changes(archive_, span, [&](const merge::Change& change) -> Status {
    QUORATE_TRY(meter.check_running());
    return visit(change);
  });
  QUORATE_TRY(gaps);
  warnings_.insert(warnings_.end(), gaps->begin(), gaps->end());
  return {};
}

}  // namespace quorate::query
