#include "api/backup_spec.h"

namespace quorate::api {

std::string StoreRef::claim() const {
  constexpr std::string_view kScheme = "pvc://";
  if (!url.starts_with(kScheme)) return {};
  return url.substr(kScheme.size(), url.find('/', kScheme.size()) - kScheme.size());
}

std::optional<StoreRef> Backup::mirror_with_keys() const {
  std::optional<StoreRef> store = mirror;
  if (store && !store->encryption) store->encryption = encryption;
  return store;
}

std::vector<std::string> StoreRef::secret_names() const {
  std::vector<std::string> names;
  if (secret_ref) names.push_back(secret_ref->name);
  if (encryption) names.push_back(encryption->secret_ref.name);
  return names;
}

}  // namespace quorate::api
