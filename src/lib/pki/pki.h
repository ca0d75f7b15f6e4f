#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/base/result.h"
#include "lib/base/time.h"

// X.509 over OpenSSL. Keys, requests and certificates are PEM text. Errors are InvalidKey,
// InvalidCertificate or CryptoError, and never quote their input.
namespace quorate::pki {

struct KeyPair {
  std::string certificate;  // the leaf or CA first, then its chain
  std::string key;

  bool operator==(const KeyPair&) const = default;
};

struct Profile {
  std::string common_name;
  std::vector<std::string> names;  // DNS names and IP addresses
  bool server = false;
  bool client = false;
  Time not_before;
  Time not_after;
  std::string organization = {};  // the subject, in place of an empty common name
};

struct CertificateInfo {
  std::string common_name;
  std::vector<std::string> names;
  Time not_before;
  Time not_after;
  bool is_ca = false;
};

// P-256, as PKCS#8.
Result<std::string> make_key();
Result<std::string> public_key(std::string_view key);
Result<std::string> make_request(std::string_view key);

Result<KeyPair> make_ca(const std::string& common_name, Time not_before, Time not_after);
Result<KeyPair> make_self_signed(const Profile& profile);
// Takes only the public key from the request. The leaf never outlives the CA; an intermediate CA's chain follows it.
Result<std::string> sign(const KeyPair& ca, std::string_view request, const Profile& profile);
// Makes a key and signs for it.
Result<KeyPair> issue(const KeyPair& ca, const Profile& profile);

// Of the first certificate.
Result<CertificateInfo> inspect(std::string_view certificate);
// Only the certificates, in order, as plain PEM, whatever line ends, marks or comments they came with.
Result<std::string> normalize_certificates(std::string_view bundle);
// A PKCS#1, PKCS#8 or EC key, as PKCS#8.
Result<std::string> normalize_key(std::string_view key);
Status check_pair(const KeyPair& pair);

struct Use {
  Time at;
  bool server = false;
  bool client = false;
  std::vector<std::string> names;  // each must be covered
};
// Any certificate in `trusted` is an anchor, as it is for etcd.
Status verify(std::string_view certificate, std::string_view trusted, const Use& use);

}  // namespace quorate::pki
