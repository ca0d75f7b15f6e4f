#include "backup/maintenance/digest.h"

#include "backup/merge/sha256.h"
#include "backup/restore/inspect.h"
#include "lib/base/format.h"

namespace quorate::maintenance {

Result<std::string> digest_of_snapshot(const std::string& file) {
  // The keys of one revision come in no fixed order, and no key comes twice.
  std::string digest(merge::Sha256::kSize, '\0');
  merge::Sha256 hash;
  QUORATE_TRY(restore::visit_keys(file, [&](const merge::KeyValue& it) {
    hash.add(format("{} {} {} {} {} ", it.create_revision, it.mod_revision, it.version, it.lease, it.key.size()));
    hash.add(it.key);
    hash.add(it.value);
    const merge::Sha256::Digest own = hash.finish();
    std::ranges::transform(digest, own, digest.begin(), std::bit_xor<char>());
    return Status();
  }));
  return digest;
}

Result<std::string> digest_at(const api::StoreAccess& from, restore::Options options, const Work& work) {
  const auto folder = ScratchFolder::create(work.scratch);
  QUORATE_TRY(folder);
  options.progress = work.progress;
  options.stop = work.stop;
  options.is_bare = true;
  QUORATE_TRY(restore::build_snapshot(from, options, *folder / "snapshot.db"));
  return digest_of_snapshot(*folder / "snapshot.db");
}

}  // namespace quorate::maintenance
