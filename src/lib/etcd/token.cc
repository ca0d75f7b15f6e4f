#include "lib/etcd/token.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <array>
#include <memory>

#include "lib/base/base64.h"

namespace quorate::etcd {
namespace {

constexpr std::string_view kHeader = R"({"alg":"ES256","typ":"JWT"})";
constexpr int kCoordinateBytes = 32;

template <typename T, auto Free>
using Handle = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;

std::string base64_url(std::string_view bytes) {
  std::string text = base64_encode(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

// OpenSSL gives the signature's two numbers in DER, and a token has them side by side.
std::optional<std::string> sign(EVP_PKEY* key, std::string_view text) {
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  std::array<unsigned char, 80> der{};
  size_t size = der.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key) != 1 ||
      EVP_DigestSign(context.get(), der.data(), &size, reinterpret_cast<const unsigned char*>(text.data()),
                     text.size()) != 1) {
    return std::nullopt;
  }
  const unsigned char* cursor = der.data();
  const Handle<ECDSA_SIG, ECDSA_SIG_free> numbers(d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(size)));
  if (!numbers) return std::nullopt;
  std::array<unsigned char, 2 * kCoordinateBytes> both{};
  BN_bn2binpad(ECDSA_SIG_get0_r(numbers.get()), both.data(), kCoordinateBytes);
  BN_bn2binpad(ECDSA_SIG_get0_s(numbers.get()), both.data() + kCoordinateBytes, kCoordinateBytes);
  return std::string(both.begin(), both.end());
}

}  // namespace

Result<std::string> sign_root_token(std::string_view key_pem, uint64_t auth_revision) {
  const Handle<BIO, BIO_free> text(BIO_new_mem_buf(key_pem.data(), static_cast<int>(key_pem.size())));
  const auto no_password = [](char*, int, int, void*) { return -1; };
  const Handle<EVP_PKEY, EVP_PKEY_free> key(PEM_read_bio_PrivateKey(text.get(), nullptr, no_password, nullptr));
  const bool fits = key && EVP_PKEY_is_a(key.get(), "EC") == 1 && EVP_PKEY_get_bits(key.get()) == 8 * kCoordinateBytes;
  const std::string claims = R"({"username":"root","revision":)" + std::to_string(auth_revision) + "}";
  const std::string signed_part = base64_url(kHeader) + "." + base64_url(claims);
  const auto signature = fits ? sign(key.get(), signed_part) : std::nullopt;
  ERR_clear_error();
  if (!signature)
    return Error{Code::InvalidKey, "sign a token for etcd", "the key is not an unencrypted P-256 key in PEM"};
  return signed_part + "." + base64_url(*signature);
}

}  // namespace quorate::etcd
