#pragma once

#include "api/backup.h"
#include "api/fields.h"

// What both the resources and the agent's orders hold.
namespace quorate::api {

void fields(Of<Point>, auto& field) {
  field("revision", &Point::revision, "etcd's revision.");
  field("time", &Point::time, "When.");
}

constexpr auto names(Of<HandoverRecord::Kind>) { return std::array{"Request", "Final", "Forced"}; }

void fields(Of<HandoverRecord>, auto& field) {
  field("kind", &HandoverRecord::kind, "Who recorded it, and why.");
  field("successor", &HandoverRecord::successor, "The EtcdCluster that takes over, as NAMESPACE/NAME.");
  field("successorUID", &HandoverRecord::successor_uid, "Its UID.");
  field("request", &HandoverRecord::request, "Tells one attempt from the next.");
  field("sequence", &HandoverRecord::sequence, "The number of the history that ends.");
  field("epoch", &HandoverRecord::epoch, "Its epoch.");
  field("history", &HandoverRecord::history, "etcd's ID for its cluster.");
  field("revision", &HandoverRecord::revision, "The last revision that the successor has.");
}

void fields(Of<Moment>, auto& field) {
  field("toRevision", &Moment::to_revision, "The last revision to restore; if omitted, the latest.",
        Rules{.schema = R"({"minimum":1})"});
  field("toTime", &Moment::to_time, "The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.");
}

void fields(Of<Keep>, auto& field) {
  constexpr const char* kCount = R"({"minimum":0,"maximum":1000})";
  field("daily", &Keep::daily, "The first full snapshot of each of so many days, in UTC.", Rules{.schema = kCount});
  field("weekly", &Keep::weekly, "Likewise for weeks, which begin on Monday.", Rules{.schema = kCount});
  field("monthly", &Keep::monthly, "Likewise for months.", Rules{.schema = kCount});
}

void fields(Of<EarlierEpoch>, auto& field) {
  field("epoch", &EarlierEpoch::epoch, "The epoch.");
  field("from", &EarlierEpoch::from, "Its oldest moment that can be restored.");
  field("to", &EarlierEpoch::to, "Its last change that is stored.");
}

void fields(Of<KeySelection>, auto& field) {
  constexpr const char* kKeys = R"({"maxItems":1000,"items":{"type":"string","minLength":1,"maxLength":4096}})";
  field("prefixes", &KeySelection::prefixes, "The keys that begin with one of these. \\xNN stands for any byte.",
        Rules{.schema = kKeys});
  field("keys", &KeySelection::keys, "These keys, written likewise.", Rules{.schema = kKeys});
  field("onlyDeleted", &KeySelection::only_deleted, "Brings back the keys that are missing, and touches no other.");
  field("unchangedSince", &KeySelection::unchanged_since,
        "Leaves each key that has changed after this revision, such as a dry run's status.keys.liveRevision.",
        Rules{.schema = R"({"minimum":1})"});
  field("dryRun", &KeySelection::dry_run, "Only says what would be done.");
}

void fields(Of<KeyList>, auto& field) {
  field("count", &KeyList::count, "How many keys.");
  field("keys", &KeyList::keys, "The first of them, up to 8 KB.");
}

void fields(Of<KeyChanges>, auto& field) {
  field("liveRevision", &KeyChanges::live_revision, "The cluster's revision when the keys were compared.");
  field("put", &KeyChanges::put, "Those that were missing.");
  field("overwritten", &KeyChanges::overwritten, "Those that had another value or lease.");
  field("deleted", &KeyChanges::deleted, "Those that did not exist at the moment.");
  field("left", &KeyChanges::left, "Those that changed after they were compared, and were left as they are.");
  field("unchanged", &KeyChanges::unchanged, "How many needed no change.");
}

}  // namespace quorate::api
