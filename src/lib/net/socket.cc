#include "lib/net/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cerrno>
#include <system_error>

namespace quorate::net {
namespace {

Error system_failure(Code code, int number) { return {code, "", std::generic_category().message(number)}; }

// A peer that vanished without a word is noticed within 30 s. Unix sockets refuse these options, and need none.
void tune(int descriptor) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof(value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 15);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 30'000);  // no probe is sent while written bytes await their acknowledgement
}

Result<Progress> plain_progress(ssize_t count, short event) {
  if (count >= 0) return Progress{.bytes = static_cast<size_t>(count)};
  if (errno == EAGAIN || errno == EINTR) return Progress{.blocked_on = event};
  return system_failure(Code::ConnectionLost, errno);
}

int send_without_signal(BIO* channel, const char* bytes, int size) {
  const ssize_t count = send(static_cast<int>(BIO_get_fd(BIO_next(channel), nullptr)), bytes, size, MSG_NOSIGNAL);
  BIO_clear_retry_flags(channel);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) BIO_set_retry_write(channel);
  return static_cast<int>(count);
}

// Goes in front of OpenSSL's own socket channel, whose write() raises SIGPIPE.
const BIO_METHOD* quiet_socket_method() {
  static BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_TYPE_FILTER, "writing without SIGPIPE");
    BIO_meth_set_ctrl(method, [](BIO* channel, int command, long number, void* pointer) {
      return BIO_ctrl(BIO_next(channel), command, number, pointer);
    });
    BIO_meth_set_write(method, send_without_signal);
    return method;
  }();
  return kMethod;
}

bool expect_name(SSL* session, const std::string& name) {
  if (ip_address(name, 0)) return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1;
  X509_VERIFY_PARAM_set_hostflags(SSL_get0_param(session),
                                  X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set_tlsext_host_name(session, name.c_str()) == 1 && SSL_set1_host(session, name.c_str()) == 1;
}

}  // namespace

void Socket::FreeTls::operator()(SSL* session) const { SSL_free(session); }

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) { tune(descriptor_.number()); }

Result<Socket> Socket::connect(const Address& address, const Deadline& deadline) {
  Descriptor descriptor(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!descriptor) return system_failure(Code::Unreachable, errno);
  if (::connect(descriptor.number(), address.get(), address.length) != 0) {
    if (errno != EINPROGRESS) return system_failure(Code::Unreachable, errno);
    QUORATE_TRY(deadline.wait(descriptor.number(), POLLOUT));
    int failure = 0;
    socklen_t size = sizeof(failure);
    getsockopt(descriptor.number(), SOL_SOCKET, SO_ERROR, &failure, &size);
    if (failure != 0) return system_failure(Code::Unreachable, failure);
  }
  return Socket(std::move(descriptor));
}

Status Socket::attach_tls(const TlsContext& context) {
  tls_.reset(SSL_new(context.get()));
  BIO* channel = tls_ && SSL_set_rfd(tls_.get(), descriptor()) == 1 ? BIO_new(quiet_socket_method()) : nullptr;
  if (channel == nullptr) return Error{Code::TlsError, "", take_tls_error()};
  SSL_set0_wbio(tls_.get(), BIO_push(channel, BIO_new_socket(descriptor(), BIO_NOCLOSE)));
  return {};
}

Status Socket::start_client_tls(const TlsContext& context, const std::string& server_name, const Deadline& deadline) {
  QUORATE_TRY(attach_tls(context));
  if (!expect_name(tls_.get(), server_name)) return Error{Code::TlsError, "", take_tls_error()};
  while (true) {
    ERR_clear_error();
    const int outcome = SSL_connect(tls_.get());
    if (outcome == 1) return {};
    const auto progress = tls_progress(outcome, 0);
    QUORATE_TRY(progress);
    if (progress->at_end()) return Error{Code::ConnectionLost, "", "the server closed the connection in the handshake"};
    QUORATE_TRY(deadline.wait(descriptor(), progress->blocked_on));
  }
}

Status Socket::start_server_tls(const TlsContext& context) {
  QUORATE_TRY(attach_tls(context));
  SSL_set_accept_state(tls_.get());
  return {};
}

Result<Progress> Socket::tls_progress(int outcome, size_t bytes) {
  const int number = errno;
  switch (SSL_get_error(tls_.get(), outcome)) {
    case SSL_ERROR_NONE: return Progress{.bytes = bytes};
    case SSL_ERROR_ZERO_RETURN: return Progress{};
    case SSL_ERROR_WANT_READ: return Progress{.blocked_on = POLLIN};
    case SSL_ERROR_WANT_WRITE: return Progress{.blocked_on = POLLOUT};
    case SSL_ERROR_SYSCALL: return system_failure(Code::ConnectionLost, number != 0 ? number : ECONNRESET);
    default: break;
  }
  std::string cause = take_tls_error();
  const long verdict = SSL_get_verify_result(tls_.get());
  if (verdict != X509_V_OK && SSL_get_verify_mode(tls_.get()) != SSL_VERIFY_NONE) {
    cause.append(": ").append(X509_verify_cert_error_string(verdict));
  }
  return Error{Code::TlsError, "", cause};
}

Result<Progress> Socket::try_read(std::span<char> buffer) {
  if (!tls_) return plain_progress(recv(descriptor(), buffer.data(), buffer.size(), 0), POLLIN);
  ERR_clear_error();
  size_t count = 0;
  const int outcome = SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &count);
  return tls_progress(outcome, count);
}

Result<Progress> Socket::try_write(std::string_view bytes) {
  if (!tls_) return plain_progress(send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL), POLLOUT);
  ERR_clear_error();
  size_t count = 0;
  const int outcome = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count);
  auto progress = tls_progress(outcome, count);
  if (progress && progress->at_end()) return system_failure(Code::ConnectionLost, EPIPE);
  return progress;
}

Result<size_t> Socket::read(std::span<char> buffer, const Deadline& deadline) {
  QUORATE_TRY(deadline.check());  // a peer that never pauses must not outlast it
  while (true) {
    const auto progress = try_read(buffer);
    QUORATE_TRY(progress);
    if (progress->blocked_on == 0) return progress->bytes;
    QUORATE_TRY(deadline.wait(descriptor(), progress->blocked_on));
  }
}

Status Socket::write(std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    const auto progress = try_write(bytes);
    QUORATE_TRY(progress);
    bytes.remove_prefix(progress->bytes);
    if (progress->blocked_on != 0) QUORATE_TRY(deadline.wait(descriptor(), progress->blocked_on));
  }
  return {};
}

void Socket::finish_writing() {
  if (tls_) SSL_shutdown(tls_.get());
  shutdown(descriptor(), SHUT_WR);
}

bool Socket::is_quiet() const {
  pollfd probe{.fd = descriptor(), .events = POLLIN};
  return poll(&probe, 1, 0) == 0 && (!tls_ || SSL_pending(tls_.get()) == 0);
}

}  // namespace quorate::net
