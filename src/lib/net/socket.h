#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/files.h"
#include "lib/base/result.h"
#include "lib/net/address.h"
#include "lib/net/deadline.h"
#include "lib/net/tls.h"

namespace quorate::net {

struct Progress {
  size_t bytes = 0;
  short blocked_on = 0;  // POLLIN or POLLOUT, if nothing can be done until then

  [[nodiscard]] bool at_end() const { return bytes == 0 && blocked_on == 0; }
};

// A non-blocking stream socket, plain or TLS. Errors are ConnectionLost or TlsError, and it never raises SIGPIPE.
class Socket {
 public:
  explicit Socket(Descriptor descriptor);
  // Fails with Unreachable, or as the deadline does.
  static Result<Socket> connect(const Address& address, const Deadline& deadline);

  // Shakes hands, and checks that the certificate covers `server_name`.
  Status start_client_tls(const TlsContext& context, const std::string& server_name, const Deadline& deadline);
  // The handshake is left to the first reads.
  Status start_server_tls(const TlsContext& context);

  Result<Progress> try_read(std::span<char> buffer);
  Result<Progress> try_write(std::string_view bytes);
  // Zero at the end of the stream.
  Result<size_t> read(std::span<char> buffer, const Deadline& deadline);
  Status write(std::string_view bytes, const Deadline& deadline);
  void finish_writing();

  // Nothing has arrived, not even a close.
  [[nodiscard]] bool is_quiet() const;
  [[nodiscard]] int descriptor() const { return descriptor_.number(); }

 private:
  struct FreeTls {
    void operator()(SSL* session) const;
  };

  Status attach_tls(const TlsContext& context);
  Result<Progress> tls_progress(int outcome, size_t bytes);

  Descriptor descriptor_;
  std::unique_ptr<SSL, FreeTls> tls_;
};

}  // namespace quorate::net
