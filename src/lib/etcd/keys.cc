// The client's calls for keys in bulk, leases and auth.
#include "lib/etcd/connection.h"

namespace quorate::etcd {
namespace {

// The lowest key, and as the end of a range, no end.
std::string zero_byte() { return {'\0'}; }

}  // namespace

Range range_of_prefix(const std::string& prefix) {
  std::string end = prefix.substr(0, prefix.find_last_not_of('\xff') + 1);
  if (!end.empty()) ++end.back();
  return {prefix, end};
}

Result<Position> Client::position(Duration limit) const {
  pb::RangeRequest request;
  request.set_key(zero_byte());
  request.set_keys_only(true);
  const auto response = connection_->read(request, "read the revision", limit);
  // Under CORRUPT etcd refuses to read keys, but only after it has caught up.
  if (response.failed_with(Code::Corrupt)) {
    const auto told = status(limit);
    QUORATE_TRY(told);
    return Position{told->cluster_id, told->revision};
  }
  QUORATE_TRY(response);
  return Position{response->header().cluster_id(), response->header().revision()};
}

Result<Page> Client::range(const Range& range, Duration limit) const {
  pb::RangeRequest request;
  request.set_key(range.key.empty() ? zero_byte() : range.key);
  request.set_range_end(range.end.empty() ? zero_byte() : range.end);
  request.set_revision(range.revision);
  request.set_limit(range.limit);
  request.set_keys_only(range.keys_only);
  auto response = connection_->read(request, "read keys", limit);
  QUORATE_TRY(response);
  Page page{.more = response->more(), .revision = range.revision > 0 ? range.revision : response->header().revision()};
  page.items.reserve(response->kvs().size());
  for (pb::KeyValue& item : *response->mutable_kvs()) {
    page.items.push_back({std::move(*item.mutable_key()), std::move(*item.mutable_value()), item.create_revision(),
                          item.mod_revision(), item.version(), item.lease()});
  }
  return page;
}

Result<int64_t> Client::count_keys(int64_t revision, Duration limit) const {
  pb::RangeRequest request;
  request.set_key(zero_byte());
  request.set_range_end(zero_byte());
  request.set_revision(revision);
  request.set_count_only(true);
  const auto response = connection_->read(request, "count the keys", limit);
  QUORATE_TRY(response);
  return response->count();
}

Result<int64_t> Client::apply(std::span<const Write> writes, Duration limit) const {
  pb::TxnRequest request;
  for (const Write& write : writes) {
    if (write.if_modified_at) {
      pb::Compare& compare = *request.add_compare();
      compare.set_target(pb::Compare::MOD);
      compare.set_key(write.key);
      compare.set_mod_revision(*write.if_modified_at);
    }
    if (!write.value) {
      request.add_success()->mutable_delete_range()->set_key(write.key);
      continue;
    }
    pb::PutRequest& put = *request.add_success()->mutable_put();
    put.set_key(write.key);
    put.set_value(*write.value);
    put.set_lease(write.lease);
  }
  const auto response = connection_->invoke(&pb::KV::Stub::Txn, request, {"write keys", limit, true});
  QUORATE_TRY(response);
  if (!response->succeeded()) return Error{Code::Conflict, "write keys", "one of them has changed"};
  return response->header().revision();
}

Status Client::grant_lease(int64_t id, int64_t seconds, Duration limit) const {
  pb::LeaseGrantRequest request;
  request.set_id(id);
  request.set_ttl(seconds);
  return connection_->invoke(&pb::Lease::Stub::LeaseGrant, request, {"grant a lease", limit, true});
}

Result<std::optional<Lease>> Client::lease(int64_t id, Duration limit) const {
  pb::LeaseRequest request;
  request.set_id(id);
  const auto response = connection_->invoke(&pb::Lease::Stub::LeaseTimeToLive, request, {"read a lease", limit, true});
  QUORATE_TRY(response);
  if (response->granted_ttl() <= 0) return std::optional<Lease>();
  return std::optional(Lease{response->granted_ttl(), response->ttl()});
}

Result<std::vector<int64_t>> Client::granted_ttls(std::span<const int64_t> ids, Duration limit) const {
  constexpr const char* kOperation = "read a lease";
  auto& stub = std::get<pb::Lease::Stub>(connection_->stubs);
  struct Question {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<pb::LeaseTimeToLiveResponse>> reader;
    pb::LeaseTimeToLiveResponse response;
    grpc::Status status;
  };
  grpc::CompletionQueue queue;
  std::vector<Question> questions(ids.size());
  for (Question& question : questions) QUORATE_TRY(connection_->prepare(question.context, {kOperation, limit, true}));
  for (size_t index = 0; index < ids.size(); ++index) {
    auto& [context, reader, response, status] = questions[index];
    pb::LeaseRequest request;
    request.set_id(ids[index]);
    context.set_deadline(std::chrono::system_clock::now() + limit);
    reader = stub.AsyncLeaseTimeToLive(&context, request, &queue);
    reader->Finish(&response, &status, &queue);
  }
  void* tag = nullptr;
  bool ok = false;
  for (size_t left = ids.size(); left > 0; --left) queue.Next(&tag, &ok);
  std::vector<int64_t> ttls;
  for (const Question& question : questions) {
    if (!question.status.ok()) return error_of(question.status, kOperation);
    ttls.push_back(std::max<int64_t>(question.response.granted_ttl(), 0));
  }
  return ttls;
}

Result<AuthState> Client::auth_state(Duration limit) const {
  const auto revision = connection_->auth_revision(limit);
  QUORATE_TRY(revision);
  const auto enabled = connection_->refuses_strangers(limit);
  QUORATE_TRY(enabled);
  return AuthState{*revision, *enabled};
}

Result<std::string> Client::metrics(Duration limit) const {
  return connection_->fetch("/metrics", "read etcd's metrics", limit);
}

bool Client::has_met_auth(Duration limit) const {
  if (!connection_->reads_with_token()) return false;
  const auto enabled = connection_->refuses_strangers(limit);
  return !enabled || *enabled;
}

}  // namespace quorate::etcd
