#pragma once

#include <zlib.h>

#include <stdexcept>
#include <string>

#include "backup/merge/key_value.h"
#include "backup/merge/sha256.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"

// Writes etcd-druid's format.
namespace quorate::test::druid_writer {

inline std::string event(const merge::Change& change) {
  const merge::KeyValue& entry = change.entry;
  std::string time = format_time(change.time);
  time.insert(time.size() - 1, format(".{:03}456789", change.time.time_since_epoch().count() % 1000));
  if (change.deleted) {
    return format(R"({{"etcdEvent":{{"type":1,"kv":{{"key":"{}","mod_revision":{}}}}},"time":"{}"}})",
                  base64_encode(entry.key), entry.mod_revision, time);
  }
  return format(
      R"({{"etcdEvent":{{"kv":{{"key":"{}","create_revision":{},"mod_revision":{},"version":{},"value":"{}"{}}}}},)"
      R"("time":"{}"}})",
      base64_encode(entry.key), entry.create_revision, entry.mod_revision, entry.version, base64_encode(entry.value),
      entry.lease == 0 ? "" : format(R"(,"lease":{})", entry.lease), time);
}

inline std::string with_hash(std::string content) {
  merge::Sha256 hash;
  hash.add(content);
  const merge::Sha256::Digest digest = hash.finish();
  content.append(digest.data(), digest.size());
  return content;
}

enum class Wrapper { Zlib = MAX_WBITS, Gzip = MAX_WBITS + 16 };

inline std::string deflated(std::string content, Wrapper wrapper) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, static_cast<int>(wrapper), 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, content.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(content.data());
  stream.avail_in = content.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int outcome = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (outcome != Z_STREAM_END) throw std::runtime_error("cannot compress");
  return packed;
}

}  // namespace quorate::test::druid_writer
