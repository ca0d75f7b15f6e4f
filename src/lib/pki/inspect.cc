#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "lib/pki/memo.h"
#include "lib/pki/openssl.h"
#include "lib/pki/pki.h"

namespace quorate::pki {
namespace {

Time read_time(const ASN1_TIME* field) {
  std::tm parts{};
  ASN1_TIME_to_tm(field, &parts);
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::vector<std::string> read_names(const X509* certificate) {
  const Handle<GENERAL_NAMES, GENERAL_NAMES_free> list(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> names;
  for (int index = 0; index < sk_GENERAL_NAME_num(list.get()); ++index) {
    int type = 0;
    const auto* value =
        static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(list.get(), index), &type));
    std::array<char, INET6_ADDRSTRLEN> ip{};
    if (type == GEN_DNS) {
      names.emplace_back(reinterpret_cast<const char*>(value->data), value->length);
    } else if (type == GEN_IPADD && (value->length == 4 || value->length == 16)) {
      names.emplace_back(inet_ntop(value->length == 4 ? AF_INET : AF_INET6, value->data, ip.data(), ip.size()));
    }
  }
  return names;
}

bool covers(X509* certificate, const std::string& name) {
  return X509_check_ip_asc(certificate, name.c_str(), 0) == 1 ||
         X509_check_host(certificate, name.c_str(), name.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1;
}

void free_list(STACK_OF(X509) * list) { sk_X509_free(list); }

Status verify_chain(const std::vector<Certificate>& chain, const std::vector<Certificate>& anchors, Time at) {
  const Handle<X509_STORE, X509_STORE_free> store(X509_STORE_new());
  for (const Certificate& anchor : anchors) X509_STORE_add_cert(store.get(), anchor.get());
  const Handle<STACK_OF(X509), free_list> links(sk_X509_new_null());
  for (const Certificate& link : chain) sk_X509_push(links.get(), link.get());
  const Handle<X509_STORE_CTX, X509_STORE_CTX_free> context(X509_STORE_CTX_new());
  if (X509_STORE_CTX_init(context.get(), store.get(), chain.front().get(), links.get()) != 1) {
    return crypto_error("verify a certificate");
  }
  X509_STORE_CTX_set_flags(context.get(), X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_CTX_set_time(context.get(), 0, std::chrono::floor<std::chrono::seconds>(at).time_since_epoch().count());
  if (X509_verify_cert(context.get()) == 1) return {};
  ERR_clear_error();
  return Error{Code::InvalidCertificate, "", X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get()))};
}

Result<CertificateInfo> inspect_anew(std::string_view certificate) {
  const auto chain = read_certificates(certificate);
  QUORATE_TRY(chain);
  X509* first = chain->front().get();
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(first), NID_commonName, name.data(), name.size());
  return CertificateInfo{.common_name = name.data(),
                         .names = read_names(first),
                         .not_before = read_time(X509_get0_notBefore(first)),
                         .not_after = read_time(X509_get0_notAfter(first)),
                         .is_ca = X509_check_ca(first) != 0};
}

Status check_pair_anew(const KeyPair& pair) {
  const auto chain = read_certificates(pair.certificate);
  const auto key = read_key(pair.key);
  QUORATE_TRY(chain);
  QUORATE_TRY(key);
  const bool matches = X509_check_private_key(chain->front().get(), key->get()) == 1;
  ERR_clear_error();
  if (!matches) return Error{Code::InvalidKey, "", "the key does not belong to the certificate"};
  return {};
}

}  // namespace

Result<std::string> public_key(std::string_view key) {
  const auto parsed = read_key(key);
  QUORATE_TRY(parsed);
  return to_pem([&](BIO* sink) { PEM_write_bio_PUBKEY(sink, parsed->get()); });
}

Result<CertificateInfo> inspect(std::string_view certificate) {
  static Memo<Result<CertificateInfo>> memo;
  return memo.recall(certificate, [&] { return inspect_anew(certificate); });
}

Result<std::string> normalize_certificates(std::string_view bundle) {
  const auto certificates = read_certificates(bundle);
  QUORATE_TRY(certificates);
  std::string pem;
  for (const Certificate& certificate : *certificates) pem += certificate_pem(certificate);
  return pem;
}

Result<std::string> normalize_key(std::string_view key) {
  const auto parsed = read_key(key);
  QUORATE_TRY(parsed);
  return key_pem(*parsed);
}

Status check_pair(const KeyPair& pair) {
  static Memo<Status> memo;
  return memo.recall(pair.certificate + '\0' + pair.key, [&] { return check_pair_anew(pair); });
}

Status verify(std::string_view certificate, std::string_view trusted, const Use& use) {
  const auto chain = read_certificates(certificate);
  const auto anchors = read_certificates(trusted);
  QUORATE_TRY(chain);
  QUORATE_TRY(anchors);
  QUORATE_TRY(verify_chain(*chain, *anchors, use.at));
  X509* leaf = chain->front().get();
  const uint32_t usages = X509_get_extended_key_usage(leaf);
  const auto allows = [&](uint32_t usage) { return (usages & (usage | XKU_ANYEKU)) != 0; };
  if (use.server && !allows(XKU_SSL_SERVER))
    return Error{Code::InvalidCertificate, "", "it lacks the serverAuth usage"};
  if (use.client && !allows(XKU_SSL_CLIENT))
    return Error{Code::InvalidCertificate, "", "it lacks the clientAuth usage"};
  for (const std::string& name : use.names) {
    if (!covers(leaf, name)) return Error{Code::InvalidCertificate, "", "its names do not cover " + name};
  }
  return {};
}

}  // namespace quorate::pki
