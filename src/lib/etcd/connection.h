#pragma once

#include <grpcpp/channel.h>

#include <mutex>
#include <tuple>

#include "lib/etcd/client.h"
#include "lib/etcd/rpc.grpc.pb.h"

// The gRPC behind a client, for this module alone.
namespace quorate::etcd {

namespace pb = etcdserverpb;

struct Call {
  const char* operation;
  Duration limit;
  bool needs_leader = false;
  bool waits_for_connection = false;
  const std::string* token = nullptr;  // in place of the connection's; empty for none
};

Error error_of(const grpc::Status& status, const char* operation);

struct Connection {
  explicit Connection(const Endpoint& endpoint);

  // Sets all but the deadline, which a stream has for each message instead.
  Status prepare(grpc::ClientContext& context, const Call& call) const;

  template <typename Stub, typename Request, typename Response>
  Result<Response> invoke(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                          const Request& request, const Call& call) {
    grpc::ClientContext context;
    QUORATE_TRY(prepare(context, call));
    context.set_deadline(std::chrono::system_clock::now() + call.limit);
    Response response;
    const grpc::Status status = (std::get<Stub>(stubs).*method)(&context, request, &response);
    if (!status.ok()) return error_of(status, call.operation);
    return response;
  }

  // Signs a token anew when etcd's users and roles have changed.
  Result<pb::RangeResponse> read(const pb::RangeRequest& request, const char* operation, Duration limit);
  // Whether etcd refuses a read with no token.
  Result<bool> refuses_strangers(Duration limit);
  [[nodiscard]] bool reads_with_token();
  // Over HTTP, which etcd serves on the same socket.
  Result<std::string> fetch(const char* path, const char* operation, Duration limit) const;
  // From etcd's metrics: 3.4 has no AuthStatus call, and later releases pass it through the log.
  [[nodiscard]] Result<uint64_t> auth_revision(Duration limit) const;

  std::string target;
  std::shared_ptr<grpc::Channel> channel;
  std::tuple<pb::KV::Stub, pb::Watch::Stub, pb::Lease::Stub, pb::Cluster::Stub, pb::Maintenance::Stub, pb::Auth::Stub>
      stubs;
  Result<std::string> token;  // empty for none

 private:
  std::string jwt_key_;
  std::mutex mutex_;
  std::string read_token_;  // empty until etcd asks for one
};

}  // namespace quorate::etcd
