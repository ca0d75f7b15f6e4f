#include <array>
#include <ctime>

#include "backup/stores/bucket.h"
#include "backup/stores/crypto.h"
#include "backup/stores/xml.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/net/url.h"
#include "lib/pki/digest.h"

namespace quorate::stores {
namespace {

constexpr const char* kApiVersion = "2021-08-06";
constexpr const char* kHttpDate = "%a, %d %b %Y %H:%M:%S GMT";

std::string format_http_date(Time time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), kHttpDate, &parts)};
}

Result<Time> parse_http_date(const char* text) {
  std::tm parts{};
  if (strptime(text, kHttpDate, &parts) == nullptr) return Error{Code::StoreError, "", "a blob's date is unreadable"};
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::string text_to_sign(const Call& call, const net::Headers& headers, const std::string& account) {
  std::string text = format("{}\n\n\n{}\n", call.method, call.body.empty() ? "" : std::to_string(call.body.size()));
  for (const char* name : {"content-md5", "content-type", "date", "if-modified-since", "if-match", "if-none-match",
                           "if-unmodified-since", "range"}) {
    text += header(headers, name) + "\n";
  }
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += format("{}:{}\n", name, value);
  }
  text += "/" + account + call.path;
  for (const auto& [name, value] : call.query) text += format("\n{}:{}", name, value);
  return text;
}

class Azure final : public Bucket {
 public:
  Azure(Endpoint endpoint, std::string account, const std::string& container, const ServiceOptions& options)
      : Bucket(options),
        endpoint_(std::move(endpoint)),
        account_(std::move(account)),
        root_(endpoint_.path + "/" + container) {}

  [[nodiscard]] Call carrying(std::string_view bytes, const std::string& name, Query query = {}) const {
    return {.method = "PUT",
            .path = path_of(name),
            .query = std::move(query),
            .headers = {{"content-md5", base64_encode(md5(bytes))}},
            .body = bytes,
            .if_absent = Code::StoreMissing};
  }

  Result<Page> list_page(const std::string& prefix, const std::string& marker) override {
    Query query{{"restype", "container"}, {"comp", "list"}, {"maxresults", std::to_string(options().page_size)}};
    if (!prefix.empty()) query["prefix"] = prefix;
    if (!marker.empty()) query["marker"] = marker;
    const auto response = call({.path = root_, .query = std::move(query), .if_absent = Code::StoreMissing});
    QUORATE_TRY(response);
    const auto document = parse_xml(response->body, "EnumerationResults");
    QUORATE_TRY(document);
    Page page{.next = document->document_element().child_value("NextMarker")};
    for (const pugi::xml_node blob : document->document_element().child("Blobs").children("Blob")) {
      const pugi::xml_node properties = blob.child("Properties");
      if (properties.child_value("ResourceType") == std::string_view("directory")) continue;
      const auto modified = parse_http_date(properties.child_value("Last-Modified"));
      QUORATE_TRY(modified);
      const pugi::xml_node name = blob.child("Name");
      const auto key =
          name.attribute("Encoded").as_bool() ? net::unescape(name.child_value()) : std::string(name.child_value());
      QUORATE_TRY(key);
      page.entries.push_back({*key, properties.child("Content-Length").text().as_llong(), *modified});
    }
    return page;
  }

  [[nodiscard]] Call download(const std::string& name, const std::string& version) const override {
    Call call{.path = path_of(name)};
    if (!version.empty()) call.headers["if-match"] = version;
    return call;
  }

  Status put(const std::string& name, std::string_view bytes) override {
    Call whole = carrying(bytes, name);
    whole.headers["x-ms-blob-type"] = "BlockBlob";
    return call(whole);
  }

  Result<std::unique_ptr<Upload>> begin_upload(const std::string& name) override;
  Status erase(const std::string& name) override { return call({.method = "DELETE", .path = path_of(name)}); }
  // Azure drops blocks that were never committed after a week.
  Status sweep(const std::string& /*prefix*/, Time /*before*/) override { return {}; }

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const { return root_ + "/" + escape_path(name); }

  Result<SignedRequest> sign(const Call& call, const Credential& credential) override {
    net::Request request{call.method, call.target(), call.headers};
    request.headers["host"] = endpoint_.host;
    request.headers["x-ms-date"] = format_http_date(wall_clock());
    request.headers["x-ms-version"] = kApiVersion;
    if (credential.id == kAzureSharedKey) {
      const std::string signature = hmac(credential.secret, text_to_sign(call, request.headers, account_));
      request.headers["authorization"] = format("SharedKey {}:{}", account_, base64_encode(signature));
    } else if (credential.id == kAzureAccessSignature) {
      request.target += (call.query.empty() ? "?" : "&") + credential.token;
    } else {
      request.headers["authorization"] = "Bearer " + credential.token;
    }
    return SignedRequest{endpoint_.client, std::move(request)};
  }

  [[nodiscard]] ServiceError explain(const net::Response& response) const override {
    ServiceError service_error = service_error_in_xml(response.body);
    if (service_error.name == "Md5Mismatch") service_error.code = Code::Busy;
    if (service_error.name == "InvalidAuthenticationInfo") service_error.code = Code::StoreRefused;
    if (service_error.name.starts_with("BlobImmutableDueTo")) service_error.code = Code::Locked;
    // Otherwise a 412 is about a lease.
    if (response.status == 412 && service_error.name.starts_with("Lease")) service_error.code = Code::StoreError;
    return service_error;
  }

  const Endpoint endpoint_;
  const std::string account_;
  const std::string root_;
};

class BlockUpload final : public Upload {
 public:
  BlockUpload(Azure& bucket, std::string name) : bucket_(bucket), name_(std::move(name)) {}

  Status add(std::string_view part) override {
    // All of a blob's block IDs must have one length, and two writers must not share any.
    const std::string id = base64_encode(format("{}{:08}", mark_, ++blocks_));
    QUORATE_TRY(bucket_.call(bucket_.carrying(part, name_, {{"comp", "block"}, {"blockid", id}})));
    listed_ += format("<Latest>{}</Latest>", id);
    return {};
  }

  Status complete(std::string_view last_part) override {
    QUORATE_TRY(add(last_part));
    const std::string body = format(R"(<?xml version="1.0" encoding="utf-8"?><BlockList>{}</BlockList>)", listed_);
    return bucket_.call(bucket_.carrying(body, name_, {{"comp", "blocklist"}}));
  }

  // Azure has no call that drops blocks and spares the blob that they would have replaced.
  void abandon() override {}

 private:
  Azure& bucket_;
  const std::string name_;
  const std::string mark_ = pki::random_hex(8);
  int blocks_ = 0;
  std::string listed_;
};

Result<std::unique_ptr<Upload>> Azure::begin_upload(const std::string& name) {
  return std::unique_ptr<Upload>(std::make_unique<BlockUpload>(*this, name));
}

}  // namespace

Result<std::shared_ptr<Bucket>> open_azure(const std::string& container, const Config& config, ServiceOptions options) {
  std::string account = config.text({"storageAccount", "AZURE_STORAGE_ACCOUNT"});
  if (account.empty()) return invalid_store("Azure needs storageAccount");
  const auto emulated = config.flag({"emulatorEnabled"});
  QUORATE_TRY(emulated);
  const std::string domain = config.text({"domain", "AZURE_STORAGE_DOMAIN"}, "blob.core.windows.net");
  const std::string usual =
      *emulated ? format("http://{}/{}", domain, account) : format("https://{}.{}", account, domain);
  auto endpoint = Endpoint::create(
      complete_url(config.text({"endpoint", "AZURE_STORAGE_SERVICE_ENDPOINT"}, usual), "https"), config);
  QUORATE_TRY(endpoint);
  auto identity = azure_identity(config);
  QUORATE_TRY(identity);
  options.identity = std::move(*identity);
  return std::shared_ptr<Bucket>(std::make_shared<Azure>(std::move(*endpoint), std::move(account), container, options));
}

}  // namespace quorate::stores
