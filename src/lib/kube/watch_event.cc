#include "lib/kube/watch_event.h"

#include "lib/kube/api_error.h"

namespace quorate::kube {

Result<WatchEvent> read_watch_event(std::string_view line) {
  auto event = json::parse(line);
  if (!event || !json::at(*event, "/object").is_object())
    return Error{Code::UnexpectedResponse, "", "not a watch event"};
  const std::string type = json::text(*event, "/type");
  json::value& object = event->at("object");
  if (type == "ADDED") return WatchEvent{WatchEvent::Type::Added, std::move(object)};
  if (type == "MODIFIED") return WatchEvent{WatchEvent::Type::Modified, std::move(object)};
  if (type == "DELETED") return WatchEvent{WatchEvent::Type::Deleted, std::move(object)};
  if (type == "BOOKMARK") return WatchEvent{WatchEvent::Type::Bookmark, std::move(object)};
  if (type == "ERROR") return error_from_status(object);
  return Error{Code::UnexpectedResponse, "", "a watch event of an unknown type"};
}

}  // namespace quorate::kube
