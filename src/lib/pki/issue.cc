#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "lib/pki/digest.h"
#include "lib/pki/openssl.h"
#include "lib/pki/pki.h"

namespace quorate::pki {
namespace {

constexpr size_t kLongestCommonName = 64;

const EVP_MD* digest_for(const Key& key) { return EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256(); }

bool set_time(ASN1_TIME* field, Time time) {
  return ASN1_TIME_set(field, std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count()) != nullptr;
}

bool add_extension(X509* subject, X509* issuer, int nid, const char* text) {
  X509V3_CTX context;
  X509V3_set_ctx(&context, issuer, subject, nullptr, nullptr, 0);
  const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, &context, nid, text));
  return extension && X509_add_ext(subject, extension.get(), -1) == 1;
}

// Built one by one, since OpenSSL's list syntax would let one name carry others.
bool add_names(X509* subject, const std::vector<std::string>& names) {
  if (names.empty()) return true;
  const Handle<GENERAL_NAMES, GENERAL_NAMES_free> list(GENERAL_NAMES_new());
  for (const std::string& name : names) {
    const Handle<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> ip(a2i_IPADDRESS(name.c_str()));
    GENERAL_NAME* entry = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, ip ? GEN_IPADD : GEN_DNS, name.c_str(), 0);
    if (entry == nullptr || sk_GENERAL_NAME_push(list.get(), entry) == 0) return false;
  }
  return X509_add1_ext_i2d(subject, NID_subject_alt_name, list.get(), 0, X509V3_ADD_DEFAULT) == 1;
}

bool add_usages(X509* subject, X509* issuer, const Profile& profile) {
  const bool is_ca = !profile.server && !profile.client;
  if (is_ca) {
    return add_extension(subject, issuer, NID_basic_constraints, "critical,CA:TRUE") &&
           add_extension(subject, issuer, NID_key_usage, "critical,keyCertSign,cRLSign");
  }
  const char* usages = !profile.client ? "serverAuth" : !profile.server ? "clientAuth" : "serverAuth,clientAuth";
  return add_extension(subject, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
         add_extension(subject, issuer, NID_key_usage, "critical,digitalSignature") &&
         add_extension(subject, issuer, NID_ext_key_usage, usages);
}

// With no issuer, the certificate signs itself. A profile with no usage is a CA's.
Result<std::string> certify(const Profile& profile, EVP_PKEY* subject_key, X509* issuer, const Key& issuer_key) {
  const Certificate certificate(X509_new());
  X509* subject = certificate.get();
  if (issuer == nullptr) issuer = subject;
  const bool is_unnamed = profile.common_name.empty();
  const std::string name = (is_unnamed ? profile.organization : profile.common_name).substr(0, kLongestCommonName);
  const bool made =
      X509_set_version(subject, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(subject), std::stoull(random_hex(8), nullptr, 16) | 1U) == 1 &&
      X509_NAME_add_entry_by_NID(X509_get_subject_name(subject), is_unnamed ? NID_organizationName : NID_commonName,
                                 MBSTRING_UTF8, reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(subject, X509_get_subject_name(issuer)) == 1 &&
      set_time(X509_getm_notBefore(subject), profile.not_before) &&
      set_time(X509_getm_notAfter(subject), profile.not_after) && X509_set_pubkey(subject, subject_key) == 1 &&
      add_usages(subject, issuer, profile) && add_names(subject, profile.names) &&
      add_extension(subject, issuer, NID_subject_key_identifier, "hash") &&
      (issuer == subject || add_extension(subject, issuer, NID_authority_key_identifier, "keyid,issuer")) &&
      X509_sign(subject, issuer_key.get(), digest_for(issuer_key)) > 0;
  if (!made) return crypto_error("sign a certificate for " + name);
  return certificate_pem(certificate);
}

Result<Key> generate_key() {
  Key key(EVP_EC_gen("P-256"));
  if (!key) return crypto_error("make a key");
  return key;
}

Result<std::string> sign_key(const KeyPair& ca, EVP_PKEY* subject_key, Profile profile) {
  const auto chain = read_certificates(ca.certificate);
  const auto issuer = inspect(ca.certificate);
  const auto key = read_key(ca.key);
  QUORATE_TRY(chain);
  QUORATE_TRY(issuer);
  QUORATE_TRY(key);
  if (!profile.server && !profile.client) return Error{Code::CryptoError, "sign a certificate", "it has no usage"};
  profile.not_after = std::min(profile.not_after, issuer->not_after);
  auto leaf = certify(profile, subject_key, chain->front().get(), *key);
  QUORATE_TRY(leaf);
  for (const Certificate& link : *chain) {
    if (X509_self_signed(link.get(), 0) != 1) *leaf += certificate_pem(link);
  }
  return leaf;
}

}  // namespace

Result<std::string> make_key() {
  const auto key = generate_key();
  QUORATE_TRY(key);
  return key_pem(*key);
}

Result<std::string> make_request(std::string_view key) {
  const auto parsed = read_key(key);
  QUORATE_TRY(parsed);
  const Request request(X509_REQ_new());
  if (X509_REQ_set_pubkey(request.get(), parsed->get()) != 1 ||
      X509_REQ_sign(request.get(), parsed->get(), digest_for(*parsed)) <= 0) {
    return crypto_error("make a signing request");
  }
  return to_pem([&](BIO* sink) { PEM_write_bio_X509_REQ(sink, request.get()); });
}

Result<KeyPair> make_self_signed(const Profile& profile) {
  const auto key = generate_key();
  QUORATE_TRY(key);
  const auto certificate = certify(profile, key->get(), nullptr, *key);
  QUORATE_TRY(certificate);
  return KeyPair{*certificate, key_pem(*key)};
}

Result<KeyPair> make_ca(const std::string& common_name, Time not_before, Time not_after) {
  return make_self_signed({.common_name = common_name, .not_before = not_before, .not_after = not_after});
}

Result<std::string> sign(const KeyPair& ca, std::string_view request, const Profile& profile) {
  const Request parsed(PEM_read_bio_X509_REQ(open_text(request).get(), nullptr, nullptr, nullptr));
  EVP_PKEY* key = parsed ? X509_REQ_get0_pubkey(parsed.get()) : nullptr;
  if (key == nullptr || X509_REQ_verify(parsed.get(), key) != 1) return crypto_error("read a signing request");
  return sign_key(ca, key, profile);
}

Result<KeyPair> issue(const KeyPair& ca, const Profile& profile) {
  const auto key = generate_key();
  QUORATE_TRY(key);
  const auto certificate = sign_key(ca, key->get(), profile);
  QUORATE_TRY(certificate);
  return KeyPair{*certificate, key_pem(*key)};
}

}  // namespace quorate::pki
