#include "lib/pki/openssl.h"

#include <openssl/err.h>
#include <openssl/pem.h>

namespace quorate::pki {
namespace {

// Without this, OpenSSL asks the terminal for the password of an encrypted key.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

}  // namespace

Error crypto_error(std::string operation) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return {Code::CryptoError, std::move(operation), reason != nullptr ? reason : "OpenSSL gave no reason"};
}

Bio open_text(std::string_view text) {
  return Bio(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())));
}

Result<Key> read_key(std::string_view pem) {
  Key key(PEM_read_bio_PrivateKey(open_text(pem).get(), nullptr, no_password, nullptr));
  ERR_clear_error();
  if (!key) return Error{Code::InvalidKey, "", "not an unencrypted PEM private key"};
  return key;
}

Result<std::vector<Certificate>> read_certificates(std::string_view pem) {
  const Bio source = open_text(pem);
  std::vector<Certificate> certificates;
  while (Certificate next{PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr)}) {
    certificates.push_back(std::move(next));
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!reached_end) return Error{Code::InvalidCertificate, "", "holds a damaged certificate"};
  if (certificates.empty()) return Error{Code::InvalidCertificate, "", "holds no PEM certificate"};
  return certificates;
}

std::string key_pem(const Key& key) {
  return to_pem([&](BIO* sink) { PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string certificate_pem(const Certificate& certificate) {
  return to_pem([&](BIO* sink) { PEM_write_bio_X509(sink, certificate.get()); });
}

}  // namespace quorate::pki
