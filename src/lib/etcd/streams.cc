// The calls that stream: a snapshot, and a watch.
#include <openssl/evp.h>

#include <array>
#include <protozero/pbf_reader.hpp>

#include "lib/base/format.h"
#include "lib/etcd/connection.h"
#include "lib/etcd/watch.h"

namespace quorate::etcd {
namespace {

constexpr Duration kOpeningLimit = 10s;

// gRPC's blocking streams have one deadline for the whole call. This waits for one step at a time.
template <typename Stream>
class Steps {
 public:
  Steps() = default;
  Steps(const Steps&) = delete;
  ~Steps() {
    context.TryCancel();
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
  }

  // Whether the step that was begun went well, or nothing if it is still under way.
  std::optional<bool> await(Duration limit) {
    void* tag = nullptr;
    bool ok = false;
    const auto outcome = queue.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + limit);
    return outcome == grpc::CompletionQueue::GOT_EVENT ? std::optional(ok) : std::nullopt;
  }

  // The same, for a step that may not take longer; false if the stream has ended well.
  Result<bool> complete(Duration limit, const char* operation) {
    const auto ok = await(limit);
    if (!ok) return Error{Code::Timeout, operation, format("etcd was silent for {}", format_duration(limit))};
    if (!*ok) QUORATE_TRY(ending(operation));
    return *ok;
  }

  Status ending(const char* operation) {
    stream->Finish(&status_, this);
    if (!await(kOpeningLimit)) return Error{Code::Timeout, operation, "etcd did not say why it ended the stream"};
    if (!status_.ok()) return error_of(status_, operation);
    return {};
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<Stream> stream;

 private:
  grpc::Status status_;
};

// etcd's numbers for the fields of a WatchResponse, an Event and a KeyValue.
constexpr int kEvents = 11;
constexpr int kEventType = 1;
constexpr int kEventKeyValue = 2;
constexpr int kKey = 1;
constexpr int kModRevision = 3;
constexpr int kLease = 6;

// With its revision.
std::pair<Event, int64_t> read_event(protozero::pbf_reader fields) {
  using enum protozero::pbf_wire_type;
  const auto text_of = [](protozero::data_view view) { return std::string_view(view.data(), view.size()); };
  Event event;
  while (fields.next()) {
    switch (fields.tag_and_type()) {
      case protozero::tag_and_type(kEventType, varint): event.deleted = fields.get_bool(); break;
      case protozero::tag_and_type(kEventKeyValue, length_delimited): event.bytes = text_of(fields.get_view()); break;
      default: fields.skip();
    }
  }
  int64_t revision = 0;
  std::string_view key;
  for (protozero::pbf_reader entry(event.bytes.data(), event.bytes.size()); entry.next();) {
    switch (entry.tag_and_type()) {
      case protozero::tag_and_type(kKey, length_delimited): key = text_of(entry.get_view()); break;
      case protozero::tag_and_type(kModRevision, varint): revision = entry.get_int64(); break;
      case protozero::tag_and_type(kLease, varint): event.lease = entry.get_int64(); break;
      default: entry.skip();
    }
  }
  if (event.deleted) event.bytes = key;
  return {event, revision};
}

// Checks that the last bytes of a stream are the SHA-256 of all before them.
class TrailingDigest {
 public:
  TrailingDigest() { EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) {
    tail_ += bytes;
    const size_t settled = tail_.size() - std::min(tail_.size(), kBytes);
    EVP_DigestUpdate(context_.get(), tail_.data(), settled);
    tail_.erase(0, settled);
  }

  bool fits() {
    std::array<unsigned char, kBytes> digest{};
    return EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1 &&
           tail_ == std::string(digest.begin(), digest.end());
  }

 private:
  static constexpr size_t kBytes = 32;

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string tail_;
};

}  // namespace

Status Client::snapshot(Sink& sink, Duration silence_limit, const std::stop_token& stop) const {
  constexpr const char* kOperation = "take a snapshot";
  pb::SnapshotResponse response;
  Steps<grpc::ClientAsyncReader<pb::SnapshotResponse>> steps;
  QUORATE_TRY(connection_->prepare(steps.context, {kOperation}));
  steps.stream =
      std::get<pb::Maintenance::Stub>(connection_->stubs).AsyncSnapshot(&steps.context, {}, &steps.queue, &steps);
  const std::stop_callback cancel(stop, [&] { steps.context.TryCancel(); });
  TrailingDigest digest;
  while (true) {
    const auto more = steps.complete(silence_limit, kOperation);
    if (stop.stop_requested()) return Error{Code::Cancelled, kOperation, "it was stopped"};
    QUORATE_TRY(more);
    if (!*more) break;
    digest.add(response.blob());
    if (!response.blob().empty()) QUORATE_TRY(sink.write(response.blob()));
    steps.stream->Read(&response, &steps);
  }
  if (!digest.fits()) return Error{Code::DamagedSnapshot, kOperation, "what etcd sent does not end in its own SHA-256"};
  return sink.finish();
}

class Watch::State {
 public:
  State(Connection& connection, Position after, Options options)
      : connection_(connection), after_(after), options_(options), next_(after.revision + 1) {}

  Result<bool> read(Duration wait, const Handler& on_revision) {
    if (failure_) return *failure_;
    auto outcome = receive(wait, on_revision);
    if (!outcome) failure_ = outcome.error();
    return outcome;
  }

 private:
  static constexpr const char* kOperation = "watch";

  static Error ended() { return {Code::NotReady, kOperation, "etcd ended the stream"}; }

  Status open() {
    QUORATE_TRY(connection_.prepare(steps_.context, {.operation = kOperation, .needs_leader = true}));
    steps_.stream = std::get<pb::Watch::Stub>(connection_.stubs).AsyncWatch(&steps_.context, &steps_.queue, this);
    QUORATE_TRY(complete_opening_step());
    pb::WatchRequest request;
    pb::WatchCreateRequest& create = *request.mutable_create();
    create.set_key(std::string(1, '\0'));
    create.set_range_end(std::string(1, '\0'));
    create.set_start_revision(options_.starts_early ? after_.revision : next_);
    create.set_fragment(options_.fragments);
    steps_.stream->Write(request, this);
    QUORATE_TRY(complete_opening_step());
    steps_.stream->Read(&response_, this);
    return {};
  }

  Status complete_opening_step() {
    const auto more = steps_.complete(kOpeningLimit, kOperation);
    QUORATE_TRY(more);
    if (!*more) return ended();
    return {};
  }

  Result<bool> receive(Duration wait, const Handler& on_revision) {
    if (!steps_.stream) QUORATE_TRY(open());
    const auto ok = steps_.await(wait);
    if (!ok) return false;
    if (!*ok) {
      QUORATE_TRY(steps_.ending(kOperation));
      return ended();
    }
    QUORATE_TRY(take_response(on_revision));
    steps_.stream->Read(&response_, this);
    return true;
  }

  Status take_response(const Handler& on_revision) {
    if (response_.compact_revision() != 0) {
      return Error{Code::Compacted, kOperation,
                   format("etcd has compacted up to revision {}", response_.compact_revision())};
    }
    if (response_.canceled()) return error_of({grpc::UNKNOWN, response_.cancel_reason()}, kOperation);
    if (response_.header().cluster_id() != after_.cluster_id) {
      return Error{Code::OtherCluster, kOperation, "the member belongs to another cluster now"};
    }
    const bool is_fragment = response_.fragment();
    std::string encoded = std::exchange(response_, {}).SerializeAsString();
    if (!unfinished_.empty()) encoded.insert(0, std::exchange(unfinished_, {}));
    try {
      return take_events(encoded, is_fragment, on_revision);
    } catch (const protozero::exception&) {
      return Error{Code::EtcdError, kOperation, "an event is malformed"};
    }
  }

  Status take_events(const std::string& encoded, bool is_fragment, const Handler& on_revision) {
    size_t count = 0;
    for (protozero::pbf_reader fields(encoded); fields.next(kEvents); fields.skip()) ++count;
    std::vector<Event> events;  // of the next revision, so far
    events.reserve(count);
    const auto pass_on = [&] {
      if (!events.empty()) on_revision(next_++, events);
      events.clear();
    };
    protozero::pbf_reader fields(encoded);
    const char* revision_begins = encoded.data();
    for (const char* begins = encoded.data(); fields.next(kEvents); begins = fields.data().data()) {
      const auto [event, revision] = read_event(fields.get_message());
      // That revision need have no event, as in a new or a restored cluster.
      if (revision == after_.revision) continue;
      if (revision > next_) pass_on();
      if (revision != next_) {
        // Every later revision has an event, so a hole can only be what a compaction left.
        return Error{revision > next_ ? Code::Compacted : Code::EtcdError, kOperation,
                     format("etcd sent revision {} in place of {}", revision, next_)};
      }
      if (events.empty()) revision_begins = begins;
      events.push_back(event);
    }
    // Only a fragment can end within a revision.
    if (!is_fragment) pass_on();
    if (!events.empty()) unfinished_.assign(revision_begins, encoded.data() + encoded.size());
    return {};
  }

  Connection& connection_;
  Position after_;
  Options options_;
  int64_t next_;
  std::string unfinished_;  // the events of a revision that the next fragment goes on with
  std::optional<Error> failure_;

  pb::WatchResponse response_;  // outlives the steps, which may still write to it
  Steps<grpc::ClientAsyncReaderWriter<pb::WatchRequest, pb::WatchResponse>> steps_;
};

Watch::Watch(const Client& client, Position after, Options options)
    : state_(std::make_unique<State>(*client.connection_, after, options)) {}
Watch::~Watch() = default;

Result<bool> Watch::read(Duration wait, const Handler& on_revision) { return state_->read(wait, on_revision); }

}  // namespace quorate::etcd
