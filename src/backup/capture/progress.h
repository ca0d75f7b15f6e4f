#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/backup.h"
#include "backup/capture/revision_timeline.h"
#include "backup/capture/timing.h"
#include "backup/format/heartbeat.h"

namespace quorate::capture {

enum class Warning { Rewound, Gap, Heartbeat, Retention, Auth, Handover };

// How far one session of capture has come.
struct Progress {
  api::CaptureOrder order;
  Time began;
  bool attached = false;  // to a history in the store; until then, little below is known
  std::optional<Error> attach_failure;
  bool obsolete = false;  // it must begin again from what the store holds

  std::optional<api::Point> last_full;
  std::optional<Time> full_due_since;
  std::optional<Error> full_failure;
  std::string auth;  // these four as of the last full
  std::string version;
  std::string key;
  std::string last_corrupt_member;
  std::string answered_request;
  int64_t answered_revision = 0;

  int64_t stored = 0;  // the revision up to which deltas have been stored, or were not needed
  std::optional<api::Point> last_delta;
  std::optional<Error> delta_failure;
  // Set while the deltas lead back to no full. One at this revision or later repairs that.
  std::optional<int64_t> unanchored_from;

  std::optional<api::Point> oldest;
  std::optional<api::Point> newest;
  std::optional<api::Point> complete;  // as in the heartbeat
  std::optional<std::vector<api::EarlierEpoch>> earlier_epochs;
  backup::Heartbeat::Database database;
  std::optional<api::HandoverRecord> handover;  // as in the report
  int64_t handovers_ended_at = 0;               // as in the heartbeat
  std::map<Warning, std::string> warnings;

  void note_full(const backup::FullObject& full);
  void note_delta(const backup::DeltaObject& delta);
  // The revisions after `stored` and up to this one will be in no delta.
  void note_gap(int64_t revision, const std::string& cause);
  // Takes the start of the window, and its gaps, from a listing that was made when `stored` was at `then_stored`.
  void note_windows(std::vector<backup::Window> windows, int64_t then_stored);
};

api::StoreReport report_of(const Progress& progress, const RevisionTimeline& timeline, const Timing& timing, Time now);

}  // namespace quorate::capture
