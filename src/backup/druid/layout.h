#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backup/stores/store.h"

// Where etcd-druid keeps its backups, and what their names tell.
namespace quorate::druid {

enum class Compression { None, Gzip, Zlib, Lzw };

struct Object {
  std::string key;
  bool full = false;
  int64_t first_revision = 0;
  int64_t last_revision = 0;  // a full may hold more
  Time time;                  // the end of the second in its name, so that nothing in it is later
  Compression compression = Compression::None;
  int64_t size = 0;
};

// Nothing unless the key ends in a name such as Incr-00000102-00000172-1798164489.gz.
std::optional<Object> parse_key(const std::string& key);

// The backups in a listing of their prefix, of its v2 or v1 folder, or of anything above just one prefix. Foreign
// files and the chunks of uploads are left out. Fails with InvalidStore if there are several prefixes to choose from.
Result<std::vector<Object>> find_objects(const std::vector<stores::Entry>& listing);

}  // namespace quorate::druid
