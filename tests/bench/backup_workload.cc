// The quick parts of bench/backup.py and bench/questions.py:
//   fill ADDRESS KEYS                  writes each key once
//   overwrite ADDRESS KEYS COUNT SEED  writes keys chosen at random
//   druid URL REVISION FOLDER          turns the changes after a revision into etcd-druid's deltas, not yet compressed
//   extend URL SCRATCH COUNT           adds deltas with further overwrites to a backup, without etcd
//   plant URL SNAPSHOT KEYS SIZE       makes a backup of an empty etcd's snapshot, and deltas that create keys
//   age URL SNAPSHOT HOURS             makes one of that many hours up to now, with a delta every 5 s

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <iostream>
#include <random>

#include "backup/format/delta.h"
#include "backup/format/envelope.h"
#include "backup/restore/changes.h"
#include "backup/restore/inspect.h"
#include "backup/restore/restore.h"
#include "lib/etcd/rpc.grpc.pb.h"
#include "support/druid_writer.h"
#include "support/snapshots.h"

namespace quorate::bench {
namespace {

using namespace test::snapshots;

constexpr size_t kValueSize = 1024;
constexpr size_t kCallsAtOnce = 200;
// etcd-druid's default deltaSnapshotMemoryLimit and deltaSnapshotPeriod.
constexpr size_t kDruidDeltaSize = 100 << 20;
constexpr Duration kDruidDeltaPeriod = 20s;

std::string random_value(std::mt19937_64& random, size_t size = kValueSize) {
  std::string value(size, '\0');
  uint64_t bits = 0;
  for (size_t place = 0; place < size; ++place, bits >>= 4) {
    if (place % 16 == 0) bits = random();
    value[place] = "0123456789abcdef"[bits & 15];
  }
  return value;
}

void write_keys(const std::string& address, int64_t count, std::mt19937_64& random,
                const std::function<uint64_t(int64_t)>& key_of) {
  struct Call {
    grpc::ClientContext context;
    etcdserverpb::Acknowledgement answer;
    grpc::Status status;
    std::unique_ptr<grpc::ClientAsyncResponseReader<etcdserverpb::Acknowledgement>> reader;
  };
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  etcdserverpb::KV::Stub stub(grpc::CreateCustomChannel("ipv4:" + address, grpc::InsecureChannelCredentials(), direct));
  grpc::CompletionQueue queue;
  std::vector<std::optional<Call>> calls(kCallsAtOnce);

  int64_t sent = 0;
  const auto send = [&](std::optional<Call>& call) {
    if (sent == count) return;
    etcdserverpb::PutRequest request;
    request.set_key(format("/registry/bench/{:08}", key_of(sent++)));
    request.set_value(random_value(random));
    call.emplace();
    call->context.set_deadline(std::chrono::system_clock::now() + 1min);
    call->reader = stub.AsyncPut(&call->context, request, &queue);
    call->reader->Finish(&call->answer, &call->status, &call);
  };
  for (std::optional<Call>& call : calls) send(call);
  for (int64_t answered = 0; answered < count; ++answered) {
    void* tag = nullptr;
    bool is_normal = false;
    queue.Next(&tag, &is_normal);
    auto& call = *static_cast<std::optional<Call>*>(tag);
    if (!call->status.ok()) {
      // Calls are still under way, so nothing may be destroyed.
      std::cerr << "put: " << call->status.error_message() << '\n';
      std::_Exit(1);
    }
    send(call);
  }
}

void write_druid_deltas(const std::string& url, int64_t after, const std::string& folder) {
  std::string events;
  int64_t last = after;
  Time began;
  Time ended;
  const auto flush = [&] {
    const auto second = std::chrono::floor<std::chrono::seconds>(ended).time_since_epoch().count();
    write(format("{}/Incr-{:08}-{:08}-{}", folder, after + 1, last, second),
          test::druid_writer::with_hash(std::exchange(events, {}) + "]"));
    after = last;
  };
  // Each revision of the workload is one change, so a delta may end after any.
  must(restore::visit_changes(must(restore::Archive::open({.url = url}, {})), {.from = {.to_revision = after + 1}},
                              [&](const merge::Change& change) {
                                if (events.empty()) began = change.time;
                                events += (events.empty() ? "[" : ",") + test::druid_writer::event(change);
                                last = change.entry.mod_revision;
                                ended = change.time;
                                if (events.size() >= kDruidDeltaSize || ended - began >= kDruidDeltaPeriod) flush();
                                return Status();
                              }));
  if (!events.empty()) flush();
}

void extend(const std::string& url, const std::string& scratch, int64_t count) {
  struct Key {
    std::string name;
    int64_t create_revision;
    int64_t version;
  };
  const std::string snapshot = scratch + "/end.db";
  const restore::Outcome end = must(restore::build_snapshot({.url = url}, {}, snapshot));
  std::vector<Key> keys;
  must(restore::visit_keys(snapshot, [&](const merge::KeyValue& entry) {
    keys.push_back({std::string(entry.key), entry.create_revision, entry.version});
    return Status();
  }));

  const auto store = must(stores::open_store(url, {}));
  const backup::History history = must(backup::read_catalog(*store)).histories.back();
  std::mt19937_64 random(count);
  backup::DeltaWriter delta;
  std::string bytes;
  for (int64_t added = 1; added <= count; ++added) {
    Key& key = keys[random() % keys.size()];
    const int64_t revision = end.revision + added;
    merge::encode_key_value({key.name, key.create_revision, revision, ++key.version, random_value(random)}, bytes);
    const backup::Change change{.bytes = bytes};
    delta.add({revision, *end.time + Duration(added / 10), {&change, 1}});
    if (delta.full() || added == count) must(backup::write_delta(*store, history, {}, std::exchange(delta, {})));
  }
}

// Writes the backup of a cluster whose every write is decided here.
class MadeUpBackup {
 public:
  MadeUpBackup(const std::string& url, const std::string& empty_snapshot)
      : store_(must(stores::open_store(url, {}))), snapshot_(must(read_file(empty_snapshot))) {}

  // Only the first has the content that its name says.
  void add_full(Time time) {
    must(backup::write_object(*store_, backup::key_of(history_, backup::FullObject{revision_, revision_, time}), {},
                              snapshot_));
  }
  void put(const std::string& key, const std::string& value, Time time) {
    ++revision_;
    merge::encode_key_value({key, revision_, revision_, 1, value}, bytes_);
    const backup::Change change{.bytes = bytes_};
    delta_.add({revision_, time, {&change, 1}});
    if (delta_.full()) end_delta();
  }
  void end_delta() {
    if (!delta_.empty()) must(backup::write_delta(*store_, history_, {}, std::exchange(delta_, {})));
  }
  void finish(Time time) {
    end_delta();
    must(backup::write_heartbeat(*store_, history_, {"bench/demo", "", 1, 10s, time, api::Point{revision_, time}}));
  }

 private:
  std::shared_ptr<stores::Store> store_;
  std::string snapshot_;
  backup::History history_{1, "1"};
  backup::DeltaWriter delta_;
  int64_t revision_ = 1;
  std::string bytes_;
};

void plant(MadeUpBackup made, int64_t keys, size_t size) {
  std::mt19937_64 random(keys);
  const Time then = wall_clock() - 3h;
  made.add_full(then);
  for (int64_t index = 0; index < keys; ++index)
    made.put(format("/registry/kind-{}/tenant-{}/{:08}", index % 7, index % 5000, index), random_value(random, size),
             then + 1s);
  made.finish(wall_clock());
}

void age(MadeUpBackup made, int64_t hours) {
  std::mt19937_64 random(hours);
  const Time now = wall_clock();
  for (Duration passed{}; passed < hours * 1h; passed += 5s) {
    const Time time = now - hours * 1h + passed;
    if (passed % 1h == 0s) made.add_full(time);
    for (int index = 0; index < 10; ++index)
      made.put(format("/registry/leases/node-{}", index), random_value(random, 400), time + 1s);
    made.end_delta();
  }
  made.finish(now);
}

void run(const std::vector<std::string>& words) {
  const auto number = [&](size_t place) { return std::stoll(words.at(place)); };
  const std::string& command = words.at(0);
  if (command == "fill") {
    std::mt19937_64 random(number(2));
    write_keys(words.at(1), number(2), random, [](int64_t index) { return index; });
  } else if (command == "overwrite") {
    std::mt19937_64 random(number(4));
    write_keys(words.at(1), number(3), random, [&, keys = number(2)](int64_t) { return random() % keys; });
  } else if (command == "druid") {
    write_druid_deltas(words.at(1), number(2), words.at(3));
  } else if (command == "extend") {
    extend(words.at(1), words.at(2), number(3));
  } else if (command == "plant") {
    plant({words.at(1), words.at(2)}, number(3), number(4));
  } else if (command == "age") {
    age({words.at(1), words.at(2)}, number(3));
  } else {
    throw std::runtime_error("there is no command " + command);
  }
}

}  // namespace
}  // namespace quorate::bench

int main(int count, char** words) try {
  quorate::bench::run({words + 1, words + count});
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
