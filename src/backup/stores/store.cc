#include "backup/stores/store.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "backup/stores/bucket.h"
#include "backup/stores/directory.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/trimmed.h"

namespace quorate::stores {
namespace {

struct Scheme {
  std::string_view start;
  decltype(&open_s3) open;
};
constexpr std::array<Scheme, 4> kSchemes{
    {{"s3://", open_s3}, {"gs://", open_gcs}, {"azblob://", open_azure}, {"swift://", open_swift}}};

// Null if the path means the same in every store, and stays inside it.
const char* flaw_in(const std::string& path) {
  if (std::ranges::any_of(path, [](unsigned char letter) { return std::iscntrl(letter) != 0; })) {
    return "holds a control character";
  }
  for (const char* part : {"//", "/./", "/../"}) {
    if (("/" + path + "/").find(part) != std::string::npos) return "has a part that is empty, '.' or '..'";
  }
  if (path.ends_with(kDraftSuffix) || path.find(kSegmentsMark) != std::string::npos) return "is reserved for uploads";
  return nullptr;
}

Status check_key(const char* verb, const std::string& key) {
  const char* flaw = flaw_in(key);
  if (flaw == nullptr) return {};
  return Error{Code::StoreError, format("{} '{}'", verb, key), format("the key {}", flaw)};
}

class CheckedStore final : public Store {
 public:
  explicit CheckedStore(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  Result<std::vector<Entry>> list(const std::string& prefix) override { return store_->list(prefix); }
  Status visit(const std::string& prefix, const Visitor& visitor) override { return store_->visit(prefix, visitor); }
  Result<std::unique_ptr<Source>> open(const std::string& key) override {
    QUORATE_TRY(check_key("read", key));
    return store_->open(key);
  }
  Result<std::unique_ptr<Sink>> create(const std::string& key) override {
    QUORATE_TRY(check_key("write", key));
    return store_->create(key);
  }
  Status remove(const std::string& key) override {
    QUORATE_TRY(check_key("remove", key));
    return store_->remove(key);
  }
  Status sweep(const std::string& prefix, Time before) override { return store_->sweep(prefix, before); }

 private:
  const std::shared_ptr<Store> store_;
};

bool is_bucket_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
}

// Errors do not quote the URL, in case someone has put a password in it.
Result<std::shared_ptr<Store>> open_cloud(const Scheme& scheme, std::string url, const Config& config,
                                          const std::stop_token& stop) {
  while (url.size() > scheme.start.size() && url.ends_with('/')) url.pop_back();
  const std::string rest = url.substr(scheme.start.size());
  const std::string name = rest.substr(0, rest.find('/'));
  if (name.find_first_not_of('.') == std::string::npos) return invalid_store("its URL names no bucket");
  if (!std::ranges::all_of(name, is_bucket_letter) || rest.find('?') != std::string::npos) {
    return invalid_store("its URL takes only a bucket and a prefix; the endpoint and credentials go in the Secret");
  }
  const std::string prefix = rest.substr(std::min(name.size() + 1, rest.size()));
  if (const char* flaw = flaw_in(prefix); flaw != nullptr && !prefix.empty()) {
    return invalid_store(format("its URL's prefix {}", flaw));
  }

  const auto attempts = config.number({"maxAttempts"}, 7, 1, 100);
  QUORATE_TRY(attempts);
  const auto page_size = config.number({"listPageSize"}, 1000, 1, 1000);
  QUORATE_TRY(page_size);
  auto bucket = scheme.open(name, config, {.attempts = *attempts, .page_size = *page_size, .stop = stop});
  QUORATE_TRY(bucket);
  return open_remote(std::move(*bucket), prefix.empty() ? "" : prefix + "/", std::move(url));
}

// etcd-druid's Secrets may hold their entries as the fields of one JSON file. Google's is a credential of its own.
Result<Settings> with_fields_of_json(Settings settings, std::string_view scheme) {
  const auto file = std::ranges::find_if(settings, [](const auto& it) { return it.first.ends_with(".json"); });
  if (file == settings.end() || scheme == "gs://") return settings;
  const auto fields = json::parse(trimmed(file->second));
  if (!fields || !fields->is_object())
    return invalid_store(format("its Secret's {} is not a JSON object", file->first));
  for (const auto& [key, value] : fields->get_object()) {
    if (!value.is_null()) settings.try_emplace(key, value.is_string() ? json::text(value, "") : json::dump(value));
  }
  return settings;
}

Result<std::shared_ptr<Store>> open_unchecked(const std::string& url, const Settings& settings,
                                              const std::stop_token& stop) {
  if (url.starts_with("file:///")) return open_directory(url.substr(7), settings.contains("mayBeAbsent"), stop);
  if (url.starts_with("file:")) return invalid_store("a directory's URL takes an absolute path, as in file:///backups");
  for (const Scheme& scheme : kSchemes) {
    if (!url.starts_with(scheme.start)) continue;
    auto entries = with_fields_of_json(settings, scheme.start);
    QUORATE_TRY(entries);
    return open_cloud(scheme, url, Config(*std::move(entries)), stop);
  }
  return invalid_store("its URL must start with s3://, gs://, azblob://, swift:// or file://");
}

}  // namespace

Result<std::shared_ptr<Store>> open_store(const std::string& url, const Settings& settings,
                                          const std::stop_token& stop) {
  auto store = open_unchecked(url, settings, stop);
  QUORATE_TRY(store);
  return std::shared_ptr<Store>(std::make_shared<CheckedStore>(std::move(*store)));
}

}  // namespace quorate::stores
