#include <cstdlib>

#include "backup/stores/bucket.h"
#include "backup/stores/crypto.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/net/url.h"

// Google Cloud Storage, by its JSON API.
namespace quorate::stores {
namespace {

constexpr int kResumeIncomplete = 308;

class Gcs final : public Bucket {
 public:
  Gcs(Endpoint endpoint, const std::string& bucket, const ServiceOptions& options)
      : Bucket(options),
        endpoint_(std::move(endpoint)),
        objects_(format("{}/storage/v1/b/{}/o", endpoint_.path, bucket)),
        uploads_(format("{}/upload/storage/v1/b/{}/o", endpoint_.path, bucket)) {}

  Result<Page> list_page(const std::string& prefix, const std::string& marker) override {
    Query query{{"prefix", prefix},
                {"maxResults", std::to_string(options().page_size)},
                {"fields", "kind,nextPageToken,items(name,size,updated)"}};
    if (!marker.empty()) query["pageToken"] = marker;
    const auto response = call({.path = objects_, .query = std::move(query), .if_absent = Code::StoreMissing});
    QUORATE_TRY(response);
    const auto listing = json::parse(response->body);
    if (!listing || json::text(*listing, "/kind") != "storage#objects") {
      return Error{Code::StoreError, "", "the server's answer is not a listing"};
    }
    Page page{.next = json::text(*listing, "/nextPageToken")};
    for (const json::value& object : json::items(*listing, "/items")) {
      const auto modified = parse_time(json::text(object, "/updated"));
      QUORATE_TRY(modified);
      page.entries.push_back(
          {json::text(object, "/name"), std::strtoll(json::text(object, "/size").c_str(), nullptr, 10), *modified});
    }
    return page;
  }

  [[nodiscard]] Call download(const std::string& name, const std::string& version) const override {
    Call call{.path = objects_ + "/" + net::escape(name), .query = {{"alt", "media"}}};
    if (!version.empty()) call.query["ifGenerationMatch"] = version;
    return call;
  }

  [[nodiscard]] std::string version_of(const net::Response& response) const override {
    return header(response.headers, "x-goog-generation");
  }

  Status put(const std::string& name, std::string_view bytes) override {
    return call(
        {.method = "POST",
         .path = uploads_,
         .query = {{"uploadType", "media"}, {"name", name}},
         .headers = {{"content-type", "application/octet-stream"}, {"x-goog-hash", "md5=" + base64_encode(md5(bytes))}},
         .body = bytes,
         .if_absent = Code::StoreMissing});
  }

  Result<std::unique_ptr<Upload>> begin_upload(const std::string& name) override;

  Status erase(const std::string& name) override {
    return call({.method = "DELETE", .path = objects_ + "/" + net::escape(name)});
  }

  // Sessions cannot be listed, are not billed, and expire after a week.
  Status sweep(const std::string& /*prefix*/, Time /*before*/) override { return {}; }

 private:
  Result<SignedRequest> sign(const Call& call, const Credential& credential) override {
    net::Request request{call.method, call.target(), call.headers};
    request.headers["host"] = endpoint_.host;
    if (!credential.token.empty()) request.headers["authorization"] = "Bearer " + credential.token;
    return SignedRequest{endpoint_.client, std::move(request)};
  }

  [[nodiscard]] ServiceError explain(const net::Response& response) const override {
    const auto answer = json::parse(response.body);
    if (!answer) return {.text = response.body.starts_with('<') ? "" : response.body};  // a download's is plain text
    ServiceError service_error{json::text(*answer, "/error/errors/0/reason"), json::text(*answer, "/error/message")};
    if (service_error.name == "retentionPolicyNotMet" || service_error.name == "objectUnderActiveHold")
      service_error.code = Code::Locked;
    return service_error;
  }

  const Endpoint endpoint_;
  const std::string objects_;
  const std::string uploads_;
};

class ResumableUpload final : public Upload {
 public:
  ResumableUpload(Gcs& bucket, std::string session) : bucket_(bucket), session_(std::move(session)) {}

  Status add(std::string_view part) override { return send(part, false); }
  Status complete(std::string_view last_part) override { return send(last_part, true); }
  void abandon() override {
    static_cast<void>(bucket_.call({.method = "DELETE", .path = session_, .is_cleanup = true}));
  }

 private:
  // The server ignores bytes that it already has, and may keep only the start of what it is sent.
  Status send(std::string_view part, bool is_last) {
    const uint64_t start = stored_;
    const uint64_t end = start + part.size();
    digest_.add(part);
    Call call{.method = "PUT", .path = session_, .if_absent = Code::StoreError, .also_accepts = kResumeIncomplete};
    if (is_last) call.headers["x-goog-hash"] = "md5=" + base64_encode(digest_.finish());

    for (int stalls = 0; stalls < bucket_.options().attempts;) {
      call.body = part.substr(stored_ - start);
      call.headers["content-range"] = format("bytes {}/{}", stored_ == end ? "*" : format("{}-{}", stored_, end - 1),
                                             is_last ? std::to_string(end) : "*");
      const auto response = bucket_.call(call);
      QUORATE_TRY(response);
      if (response->ok() && is_last) return {};
      const std::string range = header(response->headers, "range");
      const uint64_t kept = range.starts_with("bytes=0-") ? std::strtoull(range.c_str() + 8, nullptr, 10) + 1 : 0;
      if (response->ok() || kept < start || kept > end) break;
      if (kept <= stored_) ++stalls;
      stored_ = kept;
      if (stored_ == end && !is_last) return {};
    }
    return Error{Code::StoreError, "", format("the server does not keep the upload beyond byte {}", stored_)};
  }

  Gcs& bucket_;
  const std::string session_;  // a path with its query; whoever has it may write the object
  uint64_t stored_ = 0;
  Md5 digest_;
};

Result<std::unique_ptr<Upload>> Gcs::begin_upload(const std::string& name) {
  const auto response = call({.method = "POST",
                              .path = uploads_,
                              .query = {{"uploadType", "resumable"}, {"name", name}},
                              .if_absent = Code::StoreMissing});
  QUORATE_TRY(response);
  std::string session = split_origin(header(response->headers, "location")).second;
  if (!session.starts_with('/')) return Error{Code::StoreError, "", "the server opened no upload session"};
  return std::unique_ptr<Upload>(std::make_unique<ResumableUpload>(*this, std::move(session)));
}

}  // namespace

Result<std::shared_ptr<Bucket>> open_gcs(const std::string& bucket, const Config& config, ServiceOptions options) {
  const std::string given = config.text({"endpoint", "storageAPIEndpoint", "GOOGLE_STORAGE_API_ENDPOINT"});
  const std::string emulator = given.empty() ? config.text({"STORAGE_EMULATOR_HOST"}) : "";
  const auto anonymous = config.flag({"emulatorEnabled"}, !emulator.empty());
  QUORATE_TRY(anonymous);
  std::string url = emulator.empty() ? complete_url(given.empty() ? "storage.googleapis.com" : given, "https")
                                     : complete_url(emulator, "http");
  if (const std::string_view api = "/storage/v1"; url.ends_with(api)) url.resize(url.size() - api.size());
  auto endpoint = Endpoint::create(url, config);
  QUORATE_TRY(endpoint);
  auto identity = *anonymous ? fixed_identity({}) : google_identity(config);
  QUORATE_TRY(identity);
  options.identity = std::move(*identity);
  return std::shared_ptr<Bucket>(std::make_shared<Gcs>(std::move(*endpoint), bucket, options));
}

}  // namespace quorate::stores
