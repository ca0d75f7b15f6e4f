#pragma once

#include <map>

#include "backup/query/reader.h"
#include "backup/query/selector.h"

namespace quorate::query {

// One version of a key, whose value waits in a scratch file.
struct Version {
  int64_t create_revision = 0;
  int64_t mod_revision = 0;
  int64_t version = 0;
  int64_t lease = 0;
  int64_t size = 0;
  int64_t offset = 0;
};

class Values {
 public:
  static Result<Values> create(const std::string& scratch);

  Result<Version> keep(const merge::KeyValue& entry);
  Result<std::string> read(const Version& version);

 private:
  explicit Values(merge::File file) : file_(std::move(file)) {}

  merge::File file_;
};

using Keys = std::map<std::string, Version, std::less<>>;

// Fails with NotFound if there is none, and then names the nearest, or the revision that deleted it.
Result<Keys> read_keys(Reader& reader, const Place& place, const Selector& selector, Values& values);

struct Difference {
  std::string key;
  std::optional<Version> before;
  std::optional<Version> after;
};

// The keys whose value or lease differs, in order. Fails with NotFound if the selector matches none at either place.
Result<std::vector<Difference>> compare(Reader& reader, const Place& from, const Place& to, const Selector& selector,
                                        Values& values);

}  // namespace quorate::query
