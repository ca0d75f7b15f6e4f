#include <algorithm>
#include <array>

#include "backup/stores/bucket.h"
#include "lib/base/format.h"

namespace quorate::stores {
namespace {

struct Object {
  std::shared_ptr<Bucket> bucket;
  std::string name;
  std::string url;
};

class ResumingSource final : public Source {
 public:
  ResumingSource(Object object, net::Download download)
      : object_(std::move(object)),
        version_(object_.bucket->version_of(download.response)),
        body_(std::move(download.body)) {}

  Result<size_t> read(std::span<char> buffer) override {
    // Counted anew at each read: a download that keeps advancing is never given up.
    Retries retries(object_.bucket->options().attempts, object_.bucket->options().stop);
    while (health_) {
      const auto count = body_->read(buffer);
      if (count) {
        offset_ += *count;
        return *count;
      }
      // TLS reports some cut connections as its own failure.
      const Error failure =
          count.failed_with(Code::TlsError) ? Error{Code::ConnectionLost, "", count.error().cause} : count.error();
      health_ = !version_.empty() && retries.allow_after(failure) ? resume() : failure;
    }
    return as_store_error("read " + object_.url, health_.error());
  }

 private:
  Status resume() {
    Call call = object_.bucket->download(object_.name, version_);
    if (offset_ > 0) call.headers["range"] = format("bytes={}-", offset_);
    auto rest = object_.bucket->open(call);
    // Not every compatible store honours a precondition.
    if (rest.failed_with(Code::Replaced) || (rest && object_.bucket->version_of(rest->response) != version_)) {
      return Error{Code::StoreError, "", "it was replaced while it was being read"};
    }
    QUORATE_TRY(rest);
    if (offset_ > 0 && !header(rest->response.headers, "content-range").starts_with(format("bytes {}-", offset_))) {
      return Error{Code::StoreError, "", "the download was cut off, and the server would not go on from there"};
    }
    body_ = std::move(rest->body);
    return {};
  }

  Object object_;
  std::string version_;
  std::unique_ptr<Source> body_;
  uint64_t offset_ = 0;
  Status health_;
};

class PartSink final : public Sink {
 public:
  explicit PartSink(Object object) : object_(std::move(object)) {}
  ~PartSink() override {
    if (upload_ && !finished_) upload_->abandon();
  }

  Status write(std::string_view bytes) override {
    if (finished_) return Error{Code::StoreError, "write " + object_.url, "it is already finished"};
    while (health_ && !bytes.empty()) {
      // A full part waits for one more byte, so that the last is never empty.
      if (part_.size() == part_size(parts_sent_)) {
        health_ = send_part();
        continue;
      }
      const std::string_view piece = bytes.substr(0, part_size(parts_sent_) - part_.size());
      // Growing by doubling would hold the part one and a half times.
      if (part_.size() + piece.size() > kSmallObject) part_.reserve(part_size(parts_sent_));
      part_.append(piece);
      bytes.remove_prefix(piece.size());
    }
    return outcome();
  }

  Status finish() override {
    if (health_ && !finished_) {
      health_ = upload_ ? upload_->complete(part_) : put_whole();
      finished_ = health_.ok();
      std::string().swap(part_);
    }
    return outcome();
  }

 private:
  static constexpr size_t kSmallObject = 256 << 10;

  Status put_whole() {
    const Status put = object_.bucket->put(object_.name, part_);
    // Where objects are locked as they are made, an attempt whose answer was lost bars the next.
    // A retention policy or a hold keeps an object from being replaced.
    return put.failed_with(Code::Locked) && is_stored() ? Status() : put;
  }

  bool is_stored() {
    auto download = object_.bucket->open(object_.bucket->download(object_.name, ""));
    if (!download) return false;
    ResumingSource stored(object_, std::move(*download));
    std::array<char, 16 << 10> buffer{};
    for (std::string_view rest = part_;;) {
      const auto count = stored.read(buffer);
      if (!count || !rest.starts_with(std::string_view(buffer.data(), *count))) return false;
      if (*count == 0) return rest.empty();
      rest.remove_prefix(*count);
    }
  }

  Status send_part() {
    if (!upload_) {
      auto begun = object_.bucket->begin_upload(object_.name);
      QUORATE_TRY(begun);
      upload_ = std::move(*begun);
    }
    QUORATE_TRY(upload_->add(part_));
    part_.clear();
    if (part_size(++parts_sent_) > part_.capacity()) part_.shrink_to_fit();
    return {};
  }

  Status outcome() const { return health_ ? Status() : as_store_error("write " + object_.url, health_.error()); }

  Object object_;
  std::unique_ptr<Upload> upload_;
  std::string part_;
  int parts_sent_ = 0;
  Status health_;  // after a lost part the object must never be finished
  bool finished_ = false;
};

class Remote final : public Store {
 public:
  Remote(std::shared_ptr<Bucket> bucket, std::string prefix, std::string url)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)), url_(std::move(url)) {}

  Result<std::vector<Entry>> list(const std::string& prefix) override {
    auto entries = bucket_->list_all(prefix_ + prefix);
    if (!entries) return as_store_error("list " + url_of(prefix), entries.error());
    keep_objects(*entries);
    return entries;
  }

  Status visit(const std::string& prefix, const Visitor& visitor) override {
    Status visited;
    const Status listed = bucket_->visit_pages(prefix_ + prefix, [&](std::vector<Entry>& page) {
      keep_objects(page);
      for (auto entry = page.begin(); entry != page.end() && visited; ++entry) visited = visitor(*entry);
      return visited;
    });
    return listed || !visited ? visited : as_store_error("list " + url_of(prefix), listed.error());
  }

  Result<std::unique_ptr<Source>> open(const std::string& key) override {
    auto download = bucket_->open(bucket_->download(prefix_ + key, ""));
    if (download) return std::unique_ptr<Source>(std::make_unique<ResumingSource>(object(key), std::move(*download)));
    // Not every store's 404 tells a missing object from a missing bucket.
    if (download.failed_with(Code::NotFound)) {
      const auto page = bucket_->list_page(prefix_ + key, "");
      if (page.failed_with(Code::StoreMissing)) download = page.error();
    }
    return as_store_error("read " + url_of(key), download.error());
  }

  Result<std::unique_ptr<Sink>> create(const std::string& key) override {
    return std::unique_ptr<Sink>(std::make_unique<PartSink>(object(key)));
  }

  Status remove(const std::string& key) override {
    const Status erased = bucket_->erase(prefix_ + key);
    if (erased || erased.failed_with(Code::NotFound)) return {};
    return as_store_error("remove " + url_of(key), erased.error());
  }

  Status sweep(const std::string& prefix, Time before) override {
    const Status swept = bucket_->sweep(prefix_ + prefix, before);
    return swept ? Status() : as_store_error("sweep " + url_of(prefix), swept.error());
  }

 private:
  void keep_objects(std::vector<Entry>& entries) const {
    bucket_->hide_pieces(entries);
    // Consoles make empty objects that stand for folders.
    std::erase_if(entries, [](const Entry& entry) { return entry.key.ends_with('/'); });
    for (Entry& entry : entries) entry.key.erase(0, prefix_.size());
  }

  [[nodiscard]] std::string url_of(const std::string& key) const { return url_ + "/" + key; }
  [[nodiscard]] Object object(const std::string& key) const { return {bucket_, prefix_ + key, url_of(key)}; }

  const std::shared_ptr<Bucket> bucket_;
  const std::string prefix_;
  const std::string url_;
};

}  // namespace

Status Bucket::visit_pages(const std::string& prefix, const std::function<Status(std::vector<Entry>&)>& visitor) {
  std::string marker;
  do {
    auto page = list_page(prefix, marker);
    QUORATE_TRY(page);
    if (!marker.empty() && page->next == marker) return Error{Code::StoreError, "", "the server repeats a page"};
    std::erase_if(page->entries, [&](const Entry& entry) { return !entry.key.starts_with(prefix); });
    QUORATE_TRY(visitor(page->entries));
    marker = std::move(page->next);
  } while (!marker.empty());
  return {};
}

Result<std::vector<Entry>> Bucket::list_all(const std::string& prefix) {
  std::vector<Entry> entries;
  QUORATE_TRY(visit_pages(prefix, [&](std::vector<Entry>& page) {
    std::ranges::move(page, std::back_inserter(entries));
    return Status();
  }));
  std::ranges::sort(entries, {}, &Entry::key);
  return entries;
}

std::shared_ptr<Store> open_remote(std::shared_ptr<Bucket> bucket, std::string prefix, std::string url) {
  return std::make_shared<Remote>(std::move(bucket), std::move(prefix), std::move(url));
}

}  // namespace quorate::stores
