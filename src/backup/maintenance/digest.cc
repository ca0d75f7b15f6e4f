#include "backup/maintenance/digest.h"

#include "backup/restore/inspect.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::maintenance {

Result<std::string> digest_of_snapshot(const std::string& file) {
  // The keys of one revision come in no fixed order, and no key comes twice.
  std::string digest(pki::sha256("").size(), '\0');
  QUORATE_TRY(restore::visit_keys(file, [&](const merge::KeyValue& it) {
    const std::string own = pki::sha256(format("{} {} {} {} {} {}{}", it.create_revision, it.mod_revision, it.version,
                                               it.lease, it.key.size(), it.key, it.value));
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
  QUORATE_TRY(restore::build_snapshot(from, options, *folder / "snapshot.db"));
  return digest_of_snapshot(*folder / "snapshot.db");
}

}  // namespace quorate::maintenance
