#include <algorithm>
#include <cstdlib>

#include "backup/stores/bucket.h"
#include "backup/stores/crypto.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/pki/digest.h"

// A large object NAME is a static manifest over NAME.quorate-segments/UPLOAD/NUMBER, and names UPLOAD in its metadata.
namespace quorate::stores {
namespace {

constexpr const char* kSwiftUploadMark = "x-object-meta-quorate-upload";

std::string segments_of(const std::string& name, const std::string& upload) {
  return format("{}{}{}/", name, kSegmentsMark, upload);
}

// etcd-druid writes a dynamic manifest, which is listed as empty, over NAME/0000000001 and so on.
bool is_numbered_part_of(const std::string& name, std::string_view key) {
  return key.size() == name.size() + 11 && key.find_first_not_of("0123456789", name.size() + 1) == std::string::npos;
}

class Swift final : public Bucket {
 public:
  Swift(Config config, std::string container, int manifest_limit, const ServiceOptions& options)
      : Bucket(options),
        config_(std::move(config)),
        container_(std::move(container)),
        manifest_limit_(manifest_limit) {}

  [[nodiscard]] std::string full_name(const std::string& name) const { return format("/{}/{}", container_, name); }
  [[nodiscard]] Call on_object(const char* method, const std::string& name) const {
    return {.method = method, .path = escape_path(full_name(name))};
  }

  Result<net::Response> write(const std::string& name, std::string_view bytes, net::Headers headers, Query query = {}) {
    headers["content-type"] = "application/octet-stream";
    return call({.method = "PUT",
                 .path = escape_path(full_name(name)),
                 .query = std::move(query),
                 .headers = std::move(headers),
                 .body = bytes,
                 .if_absent = Code::StoreMissing});
  }

  Result<Page> list_page(const std::string& prefix, const std::string& marker) override {
    const auto response = call({.path = "/" + container_,
                                .query = {{"format", "json"},
                                          {"prefix", prefix},
                                          {"marker", marker},
                                          {"limit", std::to_string(options().page_size)}},
                                .if_absent = Code::StoreMissing});
    QUORATE_TRY(response);
    Page page;
    if (response->status == 204) return page;
    const auto listing = json::parse(response->body);
    if (!listing || !listing->is_array()) return Error{Code::StoreError, "", "the server's answer is not a listing"};
    for (const json::value& object : listing->get_array()) {
      const std::string stamp = json::text(object, "/last_modified");
      const auto modified = parse_time(stamp.ends_with('Z') ? stamp : stamp + "Z");
      QUORATE_TRY(modified);
      page.entries.push_back({json::text(object, "/name"), json::integer(object, "/bytes"), *modified});
    }
    // Only an empty page is sure to be the last: a server may have a lower limit.
    if (!page.entries.empty()) page.next = page.entries.back().key;
    return page;
  }

  void hide_pieces(std::vector<Entry>& entries) const override {
    std::map<std::string, Entry*> empty_objects;
    for (Entry& entry : entries) {
      const auto manifest = empty_objects.find(entry.key.substr(0, entry.key.rfind('/')));
      const bool is_part = manifest != empty_objects.end() && is_numbered_part_of(manifest->first, entry.key);
      if (is_part) manifest->second->size += entry.size;
      if (is_part || entry.key.find(kSegmentsMark) != std::string::npos) {
        entry.key.clear();
      } else if (entry.size == 0) {
        empty_objects[entry.key] = &entry;
      }
    }
    std::erase_if(entries, [](const Entry& entry) { return entry.key.empty(); });
  }

  [[nodiscard]] Call download(const std::string& name, const std::string& version) const override {
    Call call = on_newest("GET", name);
    if (!version.empty()) call.headers["if-match"] = version;
    return call;
  }

  Status put(const std::string& name, std::string_view bytes) override {
    return write(name, bytes, {{"etag", hex(md5(bytes))}});
  }

  Result<std::unique_ptr<Upload>> begin_upload(const std::string& name) override;

  // The manifest goes first, so that no object is ever seen without its segments.
  Status erase(const std::string& name) override {
    const auto upload = upload_behind(name);
    QUORATE_TRY(upload);
    QUORATE_TRY(erase_one(name));
    if (upload->empty()) return {};
    const auto segments = list_all(segments_of(name, *upload));
    QUORATE_TRY(segments);
    for (const Entry& segment : *segments) QUORATE_TRY(erase_one(segment.key));
    return {};
  }

  // Also finds the segments of objects that were replaced.
  Status sweep(const std::string& prefix, Time before) override {
    std::map<std::string, std::vector<Entry>> uploads;
    QUORATE_TRY(visit_pages(prefix, [&](const std::vector<Entry>& page) {
      for (const Entry& entry : page) {
        if (entry.key.find(kSegmentsMark) == std::string::npos) continue;
        uploads[entry.key.substr(0, entry.key.rfind('/') + 1)].push_back(entry);
      }
      return Status();
    }));
    for (const auto& [folder, segments] : uploads) {
      if (std::ranges::min(segments, {}, &Entry::modified).modified >= before) continue;
      const std::string name = folder.substr(0, folder.find(kSegmentsMark));
      const auto upload = upload_behind(name);
      QUORATE_TRY(upload);
      if (segments_of(name, *upload) == folder) continue;
      for (const Entry& segment : segments) QUORATE_TRY(erase_one(segment.key));
    }
    return {};
  }

 private:
  // Any one replica may be behind.
  [[nodiscard]] Call on_newest(const char* method, const std::string& name) const {
    Call call = on_object(method, name);
    call.headers["x-newest"] = "true";
    return call;
  }

  // Empty for an object that is small or absent.
  Result<std::string> upload_behind(const std::string& name) {
    Call look = on_newest("HEAD", name);
    look.also_accepts = 404;
    const auto response = call(look);
    QUORATE_TRY(response);
    return header(response->headers, kSwiftUploadMark);
  }

  Status erase_one(const std::string& name) {
    Call erasure = on_object("DELETE", name);
    erasure.also_accepts = 404;
    return call(erasure);
  }

  Result<SignedRequest> sign(const Call& call, const Credential& credential) override {
    const std::lock_guard lock(mutex_);
    if (!endpoint_ || url_ != credential.url) {
      auto endpoint = Endpoint::create(credential.url, config_);
      QUORATE_TRY(endpoint);
      endpoint_ = std::move(*endpoint);
      url_ = credential.url;
    }
    net::Request request{call.method, endpoint_->path + call.target(), call.headers};
    request.headers["host"] = endpoint_->host;
    request.headers["x-auth-token"] = credential.token;
    return SignedRequest{endpoint_->client, std::move(request)};
  }

  void unwrap(const Call& call, net::Response& success) const override {
    if (success.status != 202 || !call.query.contains("heartbeat")) return;
    const auto parsed = json::parse(success.body);
    const json::value report = parsed ? *parsed : json::value();
    const std::string status = json::text(report, "/Response Status");
    const std::string problem = json::text(report, "/Errors/0/1");  // with the first segment that has one
    // A segment whose servers failed makes a 400 too.
    const bool may_pass = status.empty() || problem.starts_with('5');
    success.status = may_pass ? 503 : static_cast<int>(std::strtol(status.c_str(), nullptr, 10));
    success.body = problem.empty() ? json::text(report, "/Response Body") : "a segment: " + problem;
  }

  [[nodiscard]] ServiceError explain(const net::Response& response) const override {
    ServiceError service_error{.text = response.body};
    if (const size_t start = response.body.find("<p>"); start != std::string::npos) {
      service_error.text = response.body.substr(start + 3, response.body.find("</p>", start) - start - 3);
    }
    if (response.status == 413 && response.body.find("uota") != std::string::npos) service_error.code = Code::StoreFull;
    if (response.status == 422 || response.status == 498)
      service_error.code = Code::Busy;  // damaged on the way; rate limited
    return service_error;
  }

  const Config config_;
  const std::string container_;
  const int manifest_limit_;

  std::mutex mutex_;
  std::string url_;  // it comes with the token
  std::optional<Endpoint> endpoint_;
};

class SegmentUpload final : public Upload {
 public:
  SegmentUpload(Swift& bucket, std::string name, size_t manifest_limit)
      : bucket_(bucket), name_(std::move(name)), manifest_limit_(manifest_limit) {}

  Status add(std::string_view part) override {
    const std::string segment = next_segment();
    const std::string digest = hex(md5(part));
    QUORATE_TRY(bucket_.write(segment, part, {{"etag", digest}}));
    pieces_.push_back({bucket_.full_name(segment), digest, part.size()});
    return {};
  }

  Status complete(std::string_view last_part) override {
    QUORATE_TRY(add(last_part));
    while (pieces_.size() > manifest_limit_) QUORATE_TRY(nest());
    may_be_published_ = true;
    return write_manifest(name_, pieces_, {{kSwiftUploadMark, id_}});
  }

  void abandon() override {
    if (may_be_published_) return;  // only the answer may have been lost; a sweep can tell
    const net::Deadline patience(5s);
    for (int number = 1; number <= segments_ && patience.check(); ++number) {
      Call call = bucket_.on_object("DELETE", segment_name(number));
      call.is_cleanup = true;
      if (!bucket_.call(call)) return;
    }
  }

 private:
  struct Piece {
    std::string path;
    std::string etag;
    size_t size = 0;
  };

  [[nodiscard]] std::string segment_name(int number) const {
    return format("{}{:08}", segments_of(name_, id_), number);
  }
  std::string next_segment() { return segment_name(++segments_); }

  // A manifest holds only so many pieces, but a piece may be a manifest.
  Status nest() {
    std::vector<Piece> groups;
    for (std::span<const Piece> rest = pieces_; !rest.empty();) {
      const auto group = rest.first(std::min(rest.size(), manifest_limit_));
      rest = rest.subspan(group.size());
      const std::string segment = next_segment();
      QUORATE_TRY(write_manifest(segment, group, {}));
      std::string etags;
      size_t size = 0;
      for (const Piece& piece : group) {
        etags += piece.etag;
        size += piece.size;
      }
      groups.push_back({bucket_.full_name(segment), hex(md5(etags)), size});
    }
    pieces_ = std::move(groups);
    return {};
  }

  Status write_manifest(const std::string& name, std::span<const Piece> pieces, net::Headers headers) {
    json::array manifest;
    for (const Piece& piece : pieces) {
      manifest.push_back(json::object{{"path", piece.path}, {"etag", piece.etag}, {"size_bytes", piece.size}});
    }
    const std::string body = json::dump(manifest);
    // Swift looks at every segment before it answers, and without a heartbeat is silent meanwhile.
    headers["accept"] = "application/json";
    const auto response =
        bucket_.write(name, body, std::move(headers), {{"multipart-manifest", "put"}, {"heartbeat", "on"}});
    QUORATE_TRY(response);
    // Without the middleware for large objects, Swift stores the manifest as if it were the content. Some servers
    // put quotes around an ETag.
    if (header(response->headers, "etag").find(hex(md5(body))) == std::string::npos) return {};
    QUORATE_TRY(bucket_.call(bucket_.on_object("DELETE", name)));
    may_be_published_ = false;
    return Error{Code::StoreError, "", "the server does not take static large objects"};
  }

  Swift& bucket_;
  const std::string name_;
  const size_t manifest_limit_;
  const std::string id_ = pki::random_hex(8);
  int segments_ = 0;
  std::vector<Piece> pieces_;
  bool may_be_published_ = false;
};

Result<std::unique_ptr<Upload>> Swift::begin_upload(const std::string& name) {
  return std::unique_ptr<Upload>(std::make_unique<SegmentUpload>(*this, name, manifest_limit_));
}

}  // namespace

Result<std::shared_ptr<Bucket>> open_swift(const std::string& container, const Config& config, ServiceOptions options) {
  const auto manifest_limit = config.number({"maxManifestSegments"}, 1000, 2, 10'000);
  QUORATE_TRY(manifest_limit);
  auto identity = swift_identity(config);
  QUORATE_TRY(identity);
  options.identity = std::move(*identity);
  return std::shared_ptr<Bucket>(std::make_shared<Swift>(config, container, *manifest_limit, options));
}

}  // namespace quorate::stores
