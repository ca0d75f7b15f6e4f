#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "lib/base/stream.h"
#include "lib/base/time.h"

// Object stores. They know nothing of backups.
namespace quorate::stores {

struct Entry {
  std::string key;
  int64_t size = 0;
  Time modified;
};

// The objects under one URL. Keys are relative to it, with `/` between their parts. Calls block, have deadlines, retry
// what may pass, and are safe from any thread.
//
// Errors are NotFound (the object), StoreMissing (the bucket or directory), StoreRefused (the credentials),
// StoreUnreachable, StoreFull, Cancelled, or else StoreError.
class Store {
 public:
  virtual ~Store() = default;

  // All whole objects whose keys begin with `prefix`, at any depth, sorted by key.
  virtual Result<std::vector<Entry>> list(const std::string& prefix) = 0;
  // The same in any order, and without holding them all. An object may be removed meanwhile. Of one that another
  // tool has stored in pieces, these may show.
  using Visitor = std::function<Status(Entry&)>;
  virtual Status visit(const std::string& prefix, const Visitor& visitor) = 0;
  // A download that is cut off goes on from where it was.
  virtual Result<std::unique_ptr<Source>> open(const std::string& key) = 0;
  // Holds at most one part in memory. Replaces an object of the same key once it is finished.
  virtual Result<std::unique_ptr<Sink>> create(const std::string& key) = 0;
  // An object that is not there is success.
  virtual Status remove(const std::string& key) = 0;
  // Removes what uploads under `prefix` left behind that began before `before` and were never finished.
  virtual Status sweep(const std::string& prefix, Time before) = 0;
};

// The entries of the store's Secret. What they leave out comes from the environment, as for the cloud's own tools.
using Settings = std::map<std::string, std::string>;

// Takes s3://, gs://, azblob://, swift:// and file://. Makes no connection. Calls end once `stop` is requested.
// Fails with InvalidStore.
Result<std::shared_ptr<Store>> open_store(const std::string& url, const Settings& settings,
                                          const std::stop_token& stop = {});

}  // namespace quorate::stores
