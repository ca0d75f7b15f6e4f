#pragma once

#include <memory>
#include <vector>

#include "backup/stores/service.h"

namespace quorate::stores {

// An object that is sent in parts. Its bucket must outlive it.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual Status add(std::string_view part) = 0;
  virtual Status complete(std::string_view last_part) = 0;
  // As far as it can be done at once; a sweep or the store itself does the rest.
  virtual void abandon() = 0;
};

struct Page {
  std::vector<Entry> entries;
  std::string next;  // empty on the last
};

// What differs from one cloud to the next. Names are whole: they begin with the URL's prefix.
class Bucket : public Service {
 public:
  using Service::Service;

  // Fails with StoreMissing if there is no bucket.
  virtual Result<Page> list_page(const std::string& prefix, const std::string& marker) = 0;
  // Takes out of a sorted listing what is only a piece of an object.
  virtual void hide_pieces(std::vector<Entry>& /*entries*/) const {}

  // With a `version`, the call fails if the object has another.
  [[nodiscard]] virtual Call download(const std::string& name, const std::string& version) const = 0;
  [[nodiscard]] virtual std::string version_of(const net::Response& response) const {
    return header(response.headers, "etag");
  }

  virtual Status put(const std::string& name, std::string_view bytes) = 0;
  virtual Result<std::unique_ptr<Upload>> begin_upload(const std::string& name) = 0;
  // May fail with NotFound.
  virtual Status erase(const std::string& name) = 0;
  virtual Status sweep(const std::string& prefix, Time before) = 0;

  Status visit_pages(const std::string& prefix, const std::function<Status(std::vector<Entry>&)>& visitor);
  // Every page, sorted.
  Result<std::vector<Entry>> list_all(const std::string& prefix);
};

// These fail with InvalidStore, and fill in the identity of `options`.
Result<std::shared_ptr<Bucket>> open_s3(const std::string& bucket, const Config& config, ServiceOptions options);
Result<std::shared_ptr<Bucket>> open_azure(const std::string& container, const Config& config, ServiceOptions options);
Result<std::shared_ptr<Bucket>> open_gcs(const std::string& bucket, const Config& config, ServiceOptions options);
Result<std::shared_ptr<Bucket>> open_swift(const std::string& container, const Config& config, ServiceOptions options);

// The objects of `bucket` under `prefix`, which is empty or ends with a slash. `url` names them in errors.
std::shared_ptr<Store> open_remote(std::shared_ptr<Bucket> bucket, std::string prefix, std::string url);

// S3 takes 10,000 parts, which this makes 109 GiB. Sizes stay equal for the first 15 GiB, since some compatible stores
// take no others, and are multiples of 256 KiB, as GCS asks.
constexpr size_t part_size(int index) { return size_t{index < 2000 ? 8U : 12U} << 20; }

// Swift's segments have this in their names, and so no key may.
inline constexpr std::string_view kSegmentsMark = ".quorate-segments/";

}  // namespace quorate::stores
