#include "hosts/lookups.h"

#include <algorithm>

namespace quorate::hosts {
namespace {

constexpr Duration kForgetAfter = 5min;
constexpr Duration kEventsMaxAge = 2s;
constexpr Duration kAbsenceMaxAge = 2s;

}  // namespace

Result<json::value> Lookups::remember(const std::string& key, Time now, Duration max_age,
                                      const std::function<Result<json::value>()>& read) {
  std::erase_if(entries_, [&](const auto& entry) { return now - entry.second.read_at > kForgetAfter; });
  const auto known = entries_.find(key);
  if (known != entries_.end() && now - known->second.read_at < max_age) return known->second.object;
  Result<json::value> answer = read();
  if (answer.failed_with(Code::NotFound)) answer = json::value();
  if (!answer) return known != entries_.end() && max_age > 0s ? Result<json::value>(known->second.object) : answer;
  entries_[key] = {now, *answer};
  return answer;
}

Result<json::value> Lookups::get(const kube::Resource& resource, const kube::Ref& ref, Time now, Duration max_age) {
  if (!client_) {
    const auto found = std::ranges::find_if(objects_, [&](const json::value& it) {
      return json::text(it, "/kind") == resource.kind && kube::ref_of(it) == ref;
    });
    return found != objects_.end() ? *found : json::value();
  }
  return remember(std::string(resource.plural) + "/" + ref.key(), now, max_age,
                  [&] { return client_->get(resource, ref); });
}

Result<json::value> Lookups::labels_of(const kube::Resource& resource, const kube::Ref& ref, Time now,
                                       Duration max_age) {
  if (!client_) return json::value();
  const std::string key = "labels/" + std::string(resource.plural) + "/" + ref.key();
  const auto known = entries_.find(key);
  if (known != entries_.end() && known->second.object.is_null()) max_age = std::min(max_age, kAbsenceMaxAge);
  return remember(key, now, max_age, [&]() -> Result<json::value> {
    const auto object = client_->get(resource, ref);
    QUORATE_TRY(object);
    return json::value(json::from_strings(json::strings(*object, "/metadata/labels")));
  });
}

Result<json::value> Lookups::list(const kube::Resource& resource, const kube::ListOptions& options, Time now,
                                  Duration max_age) {
  if (!client_) return json::value(json::array());
  return remember(std::string(resource.plural) + "?" + options.labels, now, max_age, [&]() -> Result<json::value> {
    json::array items;
    const auto listed = client_->for_each(resource, options, [&](json::value item) {
      item.at("metadata").as_object().erase("managedFields");
      items.push_back(std::move(item));
    });
    if (!listed && !listed.failed_with(Code::NotFound)) return listed.error();
    return json::value(std::move(items));
  });
}

std::string Lookups::last_warning(const json::value& object, Time now) {
  if (!client_) return "";
  const std::string uid = kube::uid_of(object);
  const auto newest = remember("events/" + uid, now, kEventsMaxAge, [&]() -> Result<json::value> {
    const auto events = client_->list(
        kube::kEvents, {.ns = kube::namespace_of(object), .fields = "type=Warning,involvedObject.uid=" + uid});
    if (!events) return events.error();
    json::value found;
    for (const json::value& event : events->items) {
      if (json::text(event, "/lastTimestamp") >= json::text(found, "/lastTimestamp")) found = event;
    }
    return found;
  });
  return newest ? json::text(*newest, "/message") : "";
}

}  // namespace quorate::hosts
