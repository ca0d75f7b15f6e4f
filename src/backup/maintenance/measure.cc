#include "backup/maintenance/measure.h"

#include "backup/maintenance/live_keys.h"
#include "backup/query/prefixes.h"
#include "lib/base/format.h"
#include "lib/base/printable.h"

namespace quorate::maintenance {

Result<api::JobReport> name_largest_prefixes(const etcd::Client& live, const Work& work) {
  constexpr size_t kMostNamed = 3;
  auto prefixes = query::Prefixes::create(work.scratch);
  QUORATE_TRY(prefixes);
  const auto add = [&](const std::vector<etcd::KeyValue>& page) -> Status {
    for (const etcd::KeyValue& it : page)
      QUORATE_TRY(prefixes->add(it.key, {.size = static_cast<int32_t>(it.key.size() + it.value.size())}));
    return {};
  };
  QUORATE_TRY(for_each_stretch(live, {}, work, [](Stretch) { return true; }, add));
  const auto groups = prefixes->divide(kMostNamed + 1);
  QUORATE_TRY(groups);
  std::vector<std::string> parts;
  for (const query::Group& group : std::span(*groups).first(std::min(kMostNamed, groups->size()))) {
    parts.push_back(format("{} {} ({}%)", fit(group.name(), 100), describe_size(group.figures.bytes),
                           100 * group.figures.bytes / prefixes->total().bytes));
  }
  if (parts.empty()) return Error{Code::NoData, "", "etcd has no keys"};
  return api::JobReport{.state = api::JobReport::State::Succeeded, .message = join(parts)};
}

}  // namespace quorate::maintenance
