#include "backup/maintenance/digest.h"

#include <algorithm>
#include <array>

#include "backup/merge/sha256.h"
#include "backup/restore/inspect.h"

namespace quorate::maintenance {
namespace {

Result<std::string> digest_of(const std::function<Status(const merge::KeyVisitor&)>& visit_keys) {
  // The keys of one revision come in no fixed order, and no key comes twice.
  std::string digest(merge::Sha256::kSize, '\0');
  merge::Sha256 hash;
  QUORATE_TRY(visit_keys([&](const merge::KeyValue& it) {
    const std::array numbers{it.create_revision, it.mod_revision, it.version, it.lease, std::ssize(it.key)};
    hash.add({reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
    hash.add(it.key);
    hash.add(it.value);
    const merge::Sha256::Digest own = hash.finish();
    std::ranges::transform(digest, own, digest.begin(), std::bit_xor<char>());
    return Status();
  }));
  return digest;
}

}  // namespace

Result<std::string> digest_of_snapshot(const std::string& file) {
  return digest_of([&](const merge::KeyVisitor& visit) { return restore::visit_keys(file, visit); });
}

Result<std::string> digest_at(const api::StoreAccess& from, restore::Options options, const Work& work) {
  options.progress = work.progress;
  options.stop = work.stop;
  return digest_of(
      [&](const merge::KeyVisitor& visit) { return restore::visit_keys_at(from, options, work.scratch, visit); });
}

}  // namespace quorate::maintenance
