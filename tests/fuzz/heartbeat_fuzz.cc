#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "backup/merge/rows.h"
#include "fuzz/target.h"
#include "support/one_object.h"

// A heartbeat's content, in a sound envelope.
namespace quorate::fuzz {
namespace {

const backup::History kHistory{.sequence = 1, .cluster_id = "a1"};

}  // namespace

std::vector<std::string> seeds() {
  const Time time(1798192515437ms);
  test::OneObject store;
  require_success(write_heartbeat(store, kHistory,
                                  {"ns/demo", "uid", 2, 10s, time, api::Point{9, time}, "auth", "3.6", "request", 8}));
  return {required(backup::read_object(store, heartbeat_key(kHistory), {}, 4096))};
}

void check(std::string_view input) {
  test::OneObject store;
  require_success(backup::write_object(store, heartbeat_key(kHistory), {}, input));
  const auto read = read_heartbeat(store, kHistory);
  require_refusal_among(read, {Code::DamagedObject});
  if (!read) return;

  const backup::Heartbeat& heartbeat = read->value();
  require_writable(heartbeat.written);
  if (heartbeat.complete) {
    require_writable(heartbeat.complete->time);
    require(heartbeat.complete->revision <= merge::kHighestRevision, "its revision can be bumped");
  }
  require_success(write_heartbeat(store, kHistory, heartbeat));
  require(required(read_heartbeat(store, kHistory)) == heartbeat, "it reads back the same");
}

}  // namespace quorate::fuzz
