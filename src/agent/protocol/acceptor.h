#pragma once

#include <grpcpp/server_builder.h>

#include <chrono>
#include <list>
#include <memory>
#include <thread>

#include "lib/base/files.h"
#include "lib/base/time.h"

namespace quorate::protocol {

// Accepts connections for gRPC, which would take any number of them.
class LimitedAcceptor {
 public:
  using Acceptor = grpc::experimental::ExternalConnectionAcceptor;
  // The server must end a handshake that takes longer.
  static constexpr Duration kLongestHandshake = 10s;

  LimitedAcceptor(Descriptor listener, std::unique_ptr<Acceptor> acceptor);

 private:
  struct Connection {
    Descriptor copy;  // gRPC closes its own without telling
    std::chrono::steady_clock::time_point began;
  };

  void run(const std::stop_token& stop);
  void accept_one();
  bool make_room();

  const Descriptor listener_;
  const std::unique_ptr<Acceptor> acceptor_;
  std::list<Connection> connections_;  // the oldest first
  std::jthread loop_;
};

}  // namespace quorate::protocol
