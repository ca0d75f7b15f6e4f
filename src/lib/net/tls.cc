#include "lib/net/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>
#include <cstdlib>
#include <vector>

namespace quorate::net {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Error invalid(std::string cause) {
  ERR_clear_error();
  return {Code::InvalidTLS, "set up TLS", std::move(cause)};
}

auto open_text(std::string_view text) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(
      BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())), BIO_free);
}

// OpenSSL would otherwise ask on the terminal.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

std::vector<Certificate> read_certificates(std::string_view text) {
  const auto source = open_text(text);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();
  return certificates;
}

Result<TlsContext> make_context(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) return invalid(take_tls_error());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // HTTP's own framing shows a truncated message.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(context.get(),
                   SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Status present(SSL_CTX* context, std::string_view certificate, std::string_view key) {
  const std::vector<Certificate> chain = read_certificates(certificate);
  if (chain.empty()) return invalid("the certificate is not PEM");
  if (SSL_CTX_use_certificate(context, chain.front().get()) != 1) return invalid(take_tls_error());
  for (size_t i = 1; i < chain.size(); ++i) {
    if (SSL_CTX_add1_chain_cert(context, chain[i].get()) != 1) return invalid(take_tls_error());
  }
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> secret(
      PEM_read_bio_PrivateKey(open_text(key).get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  if (!secret) return invalid("the key is not unencrypted PEM");
  if (SSL_CTX_use_PrivateKey(context, secret.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return invalid("the key does not match the certificate");
  }
  return {};
}

// A static OpenSSL knows only where the system that built it keeps its roots.
Status trust_system(SSL_CTX* context) {
  constexpr std::array kBundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
  if (std::getenv("SSL_CERT_FILE") == nullptr && std::getenv("SSL_CERT_DIR") == nullptr) {
    for (const char* bundle : kBundles) {
      if (SSL_CTX_load_verify_file(context, bundle) == 1) return {};
      ERR_clear_error();
    }
  }
  if (SSL_CTX_set_default_verify_paths(context) != 1) return invalid(take_tls_error());
  return {};
}

Status trust(SSL_CTX* context, std::string_view bundle) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (bundle.empty()) return trust_system(context);
  const std::vector<Certificate> anchors = read_certificates(bundle);
  if (anchors.empty()) return invalid("the CA holds no PEM certificate");
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // as in Go, an intermediate may be the anchor
  for (const Certificate& anchor : anchors) {
    if (X509_STORE_add_cert(store, anchor.get()) != 1) return invalid(take_tls_error());
  }
  return {};
}

}  // namespace

Result<TlsContext> make_client_context(const ClientTls& tls) {
  auto context = make_context(TLS_client_method());
  QUORATE_TRY(context);
  if (!tls.insecure) QUORATE_TRY(trust(context->get(), tls.ca));
  if (!tls.insecure && tls.also_system_roots && !tls.ca.empty()) QUORATE_TRY(trust_system(context->get()));
  if (!tls.certificate.empty() || !tls.key.empty()) QUORATE_TRY(present(context->get(), tls.certificate, tls.key));
  return context;
}

Result<TlsContext> make_server_context(std::string_view certificate, std::string_view key) {
  auto context = make_context(TLS_server_method());
  QUORATE_TRY(context);
  QUORATE_TRY(present(context->get(), certificate, key));
  return context;
}

std::string take_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "TLS failed";
}

}  // namespace quorate::net
