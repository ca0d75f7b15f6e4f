#pragma once

#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/result.h"

// Owning handles and PEM conversions, for this module alone.
namespace quorate::pki {

template <typename T, auto Free>
using Handle = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;
using Bio = Handle<BIO, BIO_free>;
using Key = Handle<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Handle<X509, X509_free>;
using Request = Handle<X509_REQ, X509_REQ_free>;

// Takes the reason from OpenSSL's error queue.
Error crypto_error(std::string operation);

Bio open_text(std::string_view text);
Result<Key> read_key(std::string_view pem);
// At least one.
Result<std::vector<Certificate>> read_certificates(std::string_view pem);

template <typename Write>
std::string to_pem(Write write) {
  const Bio sink(BIO_new(BIO_s_mem()));
  write(sink.get());
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &bytes);
  return {bytes, static_cast<size_t>(size)};
}
std::string key_pem(const Key& key);
std::string certificate_pem(const Certificate& certificate);

}  // namespace quorate::pki
