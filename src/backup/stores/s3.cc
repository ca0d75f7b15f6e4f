#include <algorithm>
#include <mutex>

#include "backup/stores/aws.h"
#include "backup/stores/aws_signature.h"
#include "backup/stores/bucket.h"
#include "backup/stores/crypto.h"
#include "backup/stores/xml.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/trimmed.h"
#include "lib/net/address.h"
#include "lib/net/url.h"
#include "lib/pki/digest.h"

namespace quorate::stores {
namespace {

constexpr const char* kUploadMark = "x-amz-meta-quorate-upload";

struct Place {
  Endpoint endpoint;
  std::string root;  // the path of the bucket
  std::string region;
  net::Headers customer_key;  // for SSE-C
};

// Where the bucket is, if it is in that region.
using Locator = std::function<Result<Place>(const std::string& region)>;

// Empty unless the answer says that the call was signed for, or sent to, another region than the bucket's.
std::string region_named_by(const net::Response& response) {
  if (response.status != 301 && response.status != 307 && response.status != 400) return "";
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  std::string region = header(response.headers, "x-amz-bucket-region");
  if (region.empty()) region = document.child("Error").child_value("Region");
  // It becomes a part of a host's name.
  return region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos ? region : "";
}

class S3 final : public Bucket {
 public:
  S3(Place place, Locator locate, const ServiceOptions& options)
      : Bucket(options), place_(place), locate_(std::move(locate)), home_(std::make_shared<Place>(std::move(place))) {}

  [[nodiscard]] Call on_object(const char* method, const std::string& name, Query query = {}) const {
    return {.method = method, .path = place_.root + "/" + escape_path(name), .query = std::move(query)};
  }

  // For a call that reads or writes an object's bytes.
  [[nodiscard]] Call on_content(const char* method, const std::string& name, Query query = {}) const {
    Call call = on_object(method, name, std::move(query));
    call.headers = place_.customer_key;
    return call;
  }

  [[nodiscard]] Call carrying(std::string_view bytes, const std::string& name, Query query = {}) const {
    Call call = on_content("PUT", name, std::move(query));
    call.headers["content-md5"] = base64_encode(md5(bytes));  // a bucket with Object Lock demands it
    call.body = bytes;
    call.if_absent = Code::StoreMissing;
    return call;
  }

  Result<Page> list_page(const std::string& prefix, const std::string& marker) override {
    Query query{{"list-type", "2"}, {"prefix", prefix}, {"max-keys", std::to_string(options().page_size)}};
    if (!marker.empty()) query["continuation-token"] = marker;
    const auto response = call(on_bucket(std::move(query)));
    QUORATE_TRY(response);
    const auto document = parse_xml(response->body, "ListBucketResult");
    QUORATE_TRY(document);
    const pugi::xml_node listing = document->document_element();
    Page page;
    for (const pugi::xml_node object : listing.children("Contents")) {
      const auto modified = parse_time(object.child_value("LastModified"));
      QUORATE_TRY(modified);
      page.entries.push_back({object.child_value("Key"), object.child("Size").text().as_llong(), *modified});
    }
    if (!listing.child("IsTruncated").text().as_bool()) return page;
    page.next = listing.child_value("NextContinuationToken");
    if (page.next.empty())
      return Error{Code::StoreError, "", "the listing is cut short: the server lacks ListObjectsV2"};
    return page;
  }

  [[nodiscard]] Call download(const std::string& name, const std::string& version) const override {
    Call call = on_content("GET", name);
    if (!version.empty()) call.headers["if-match"] = version;
    return call;
  }

  Status put(const std::string& name, std::string_view bytes) override { return call(carrying(bytes, name)); }
  Result<std::unique_ptr<Upload>> begin_upload(const std::string& name) override;
  Status erase(const std::string& name) override { return call(on_object("DELETE", name)); }

  Status sweep(const std::string& prefix, Time before) override {
    Query query{{"uploads", ""}, {"prefix", prefix}};
    while (true) {
      const auto response = call(on_bucket(query));
      QUORATE_TRY(response);
      // MinIO takes a prefix for a whole name here.
      if (header(response->headers, "server").starts_with("MinIO") && query.erase("prefix") > 0) continue;
      const auto document = parse_xml(response->body, "ListMultipartUploadsResult");
      QUORATE_TRY(document);
      const pugi::xml_node listing = document->document_element();
      for (const pugi::xml_node upload : listing.children("Upload")) {
        const std::string name = upload.child_value("Key");
        const auto begun = parse_time(upload.child_value("Initiated"));
        if (!name.starts_with(prefix) || !begun || *begun >= before) continue;
        const auto aborted = call(on_object("DELETE", name, {{"uploadId", upload.child_value("UploadId")}}));
        if (!aborted.failed_with(Code::NotFound)) QUORATE_TRY(aborted);
      }
      const Query last = query;
      query["key-marker"] = listing.child_value("NextKeyMarker");
      query["upload-id-marker"] = listing.child_value("NextUploadIdMarker");
      if (!listing.child("IsTruncated").text().as_bool() || query == last) return {};
    }
  }

 private:
  [[nodiscard]] Call on_bucket(Query query) const {
    return {
        .path = place_.root.empty() ? "/" : place_.root, .query = std::move(query), .if_absent = Code::StoreMissing};
  }

  Result<SignedRequest> sign(const Call& call, const Credential& credential) override {
    const std::shared_ptr<const Place> place = home();
    return SignedRequest{
        place->endpoint.client,
        {call.method, call.target(), sign_for_s3(call, place->endpoint.host, place->region, credential, wall_clock())}};
  }

  bool follow(const net::Response& failure) override {
    const std::string region = region_named_by(failure);
    if (region.empty()) return false;
    if (region == home()->region) return region != place_.region;  // another call has found out meanwhile
    auto moved = locate_(region);
    if (!moved) return false;
    const std::scoped_lock lock(mutex_);
    home_ = std::make_shared<Place>(*std::move(moved));
    return true;
  }

  [[nodiscard]] std::shared_ptr<const Place> home() const {
    const std::scoped_lock lock(mutex_);
    return home_;
  }

  // Any call may fail so, or have its document broken off. A POST always has one.
  void unwrap(const Call& call, net::Response& success) const override {
    if (success.status != 200 || (success.body.empty() && call.method != "POST")) return;
    pugi::xml_document document;
    if (!document.load_buffer(success.body.data(), success.body.size())) {
      success.body = "<Error><Code>BrokenAnswer</Code><Message>a 200 came without whole XML</Message></Error>";
    } else if (!document.child("Error")) {
      return;
    }
    success.status = 500;
  }

  [[nodiscard]] ServiceError explain(const net::Response& response) const override {
    static constexpr std::pair<std::string_view, Code> kCodes[] = {{"ExpiredToken", Code::StoreRefused},
                                                                   {"InvalidToken", Code::StoreRefused},
                                                                   {"InvalidTokenId", Code::StoreRefused},
                                                                   {"TokenRefreshRequired", Code::StoreRefused},
                                                                   {"QuotaExceeded", Code::StoreFull},
                                                                   {"XMinioAdminBucketQuotaExceeded", Code::StoreFull},
                                                                   {"NoSuchUpload", Code::NotFound},
                                                                   {"OperationAborted", Code::Busy},
                                                                   {"BadDigest", Code::Busy},
                                                                   {"XAmzContentSHA256Mismatch", Code::Busy},
                                                                   {"FileImmutable", Code::Locked}};
    ServiceError service_error = service_error_in_xml(response.body);
    if (is_passing_aws_error(service_error.name)) service_error.code = Code::Busy;
    for (const auto& [name, code] : kCodes) {
      if (service_error.name == name) service_error.code = code;
    }
    return service_error;
  }

  const Place place_;  // as configured; the path and the customer's key are the same in every region
  const Locator locate_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Place> home_;  // in the region that the server has last named
};

class MultipartUpload final : public Upload {
 public:
  MultipartUpload(S3& bucket, std::string name, std::string id, std::string mark)
      : bucket_(bucket), name_(std::move(name)), id_(std::move(id)), mark_(std::move(mark)) {}

  Status add(std::string_view part) override {
    const std::string number = std::to_string(++parts_);
    const auto response = bucket_.call(bucket_.carrying(part, name_, {{"partNumber", number}, {"uploadId", id_}}));
    if (response.failed_with(Code::NotFound)) return Error{Code::StoreError, "", response.error().cause};
    QUORATE_TRY(response);
    listed_ +=
        format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, header(response->headers, "etag"));
    return {};
  }

  Status complete(std::string_view last_part) override {
    QUORATE_TRY(add(last_part));
    const std::string body = format("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", listed_);
    Call call = bucket_.on_content("POST", name_, {{"uploadId", id_}});
    call.headers["content-type"] = "application/xml";
    call.body = body;
    const auto response = bucket_.call(call);
    if (response) return parse_xml(response->body, "CompleteMultipartUploadResult");
    if (!response.failed_with(Code::NotFound)) return response;
    // An earlier attempt may have succeeded, and only its answer been lost.
    const auto object = bucket_.call(bucket_.on_content("HEAD", name_));
    if (object && header(object->headers, kUploadMark) == mark_) return {};
    return Error{Code::StoreError, "", response.error().cause};
  }

  void abandon() override {
    Call call = bucket_.on_object("DELETE", name_, {{"uploadId", id_}});
    call.is_cleanup = true;
    static_cast<void>(bucket_.call(call));
  }

 private:
  S3& bucket_;
  const std::string name_;
  const std::string id_;
  const std::string mark_;
  int parts_ = 0;
  std::string listed_;
};

Result<std::unique_ptr<Upload>> S3::begin_upload(const std::string& name) {
  std::string mark = pki::random_hex(8);
  Call begin = on_content("POST", name, {{"uploads", ""}});
  begin.headers[kUploadMark] = mark;
  begin.if_absent = Code::StoreMissing;
  const auto response = call(begin);
  QUORATE_TRY(response);
  const auto document = parse_xml(response->body, "InitiateMultipartUploadResult");
  QUORATE_TRY(document);
  std::string id = document->document_element().child_value("UploadId");
  return std::unique_ptr<Upload>(std::make_unique<MultipartUpload>(*this, name, std::move(id), std::move(mark)));
}

Result<net::Headers> customer_key_headers(const Config& config) {
  constexpr size_t kKeyBytes = 32;
  std::string key = config.bytes("sseCustomerKey");
  if (key.empty()) return net::Headers();
  if (key.size() != kKeyBytes) key = trimmed(key);
  if (const auto decoded = base64_decode(key); key.size() != kKeyBytes && decoded) key = *decoded;
  if (key.size() != kKeyBytes) return invalid_store("sseCustomerKey must be 32 bytes, plain or in base64");
  const std::string field = "x-amz-server-side-encryption-customer-";
  return net::Headers{{field + "algorithm", config.text({"sseCustomerAlgorithm"}, "AES256")},
                      {field + "key", base64_encode(key)},
                      {field + "key-md5", base64_encode(md5(key))}};
}

Result<Place> locate(const std::string& bucket, const Config& config, std::string region) {
  const std::string given = config.text({"endpoint", "storageEndpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  const auto plain = config.flag({"disableSSL"});
  QUORATE_TRY(plain);
  std::string url =
      complete_url(given.empty() ? format("s3.{}.{}", region, aws_domain(region)) : given, *plain ? "http" : "https");
  const auto parsed = net::parse_url(url);
  if (!parsed) return invalid_store("the endpoint or the region is not usable in a URL: " + parsed.error().cause);

  // Few compatible stores have a name for each bucket; Alibaba's, which `storageEndpoint` is for, has no other way.
  const auto forced = config.flag({"s3ForcePathStyle"}, !given.empty() && config.text({"storageEndpoint"}).empty());
  QUORATE_TRY(forced);
  const bool fits_in_host = bucket.find_first_of("._") == std::string::npos && bucket == net::lower_case(bucket);
  const bool in_path = *forced || !fits_in_host || net::ip_address(parsed->host, 0);
  if (!in_path) url.insert(url.find("://") + 3, bucket + ".");

  auto endpoint = Endpoint::create(url, config);
  QUORATE_TRY(endpoint);
  auto customer_key = customer_key_headers(config);
  QUORATE_TRY(customer_key);
  if (!customer_key->empty() && !parsed->tls) return invalid_store("sseCustomerKey needs an https endpoint");
  std::string root = endpoint->path + (in_path ? "/" + bucket : "");
  return Place{std::move(*endpoint), std::move(root), std::move(region), std::move(*customer_key)};
}

}  // namespace

Result<std::shared_ptr<Bucket>> open_s3(const std::string& bucket, const Config& config, ServiceOptions options) {
  Locator locator = [bucket, config](const std::string& region) { return locate(bucket, config, region); };
  auto place = locator(config.text({"region", "AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1"));
  QUORATE_TRY(place);
  auto identity = aws_identity(config, place->region);
  QUORATE_TRY(identity);
  options.identity = std::move(*identity);
  return std::shared_ptr<Bucket>(std::make_shared<S3>(std::move(*place), std::move(locator), options));
}

}  // namespace quorate::stores
