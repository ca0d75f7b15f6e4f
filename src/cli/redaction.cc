#include "cli/redaction.h"

#include <algorithm>
#include <array>

namespace quorate::cli {
namespace {

constexpr const char* kRedacted = "(redacted)";
constexpr auto kFreeText = std::to_array<std::string_view>(
    {"annotations", "value", "content", "command", "args", "commandsBefore", "commandsAfter", "httpHeaders", "keys"});

void blank(json::value& node) {
  if (json::object* members = node.if_object()) {
    for (auto& member : *members) blank(member.value());
  } else {
    node = kRedacted;
  }
}

// A URL's user and password.
void redact_text(boost::json::string& text) {
  for (size_t start = text.find("://"); start != boost::json::string::npos; start = text.find("://", start)) {
    start += 3;
    const std::string_view rest = text.subview(start);
    const size_t at = rest.substr(0, rest.find_first_of("/ \"")).rfind('@');
    if (at != std::string_view::npos) text.replace(start, at, kRedacted);
  }
}

// Of etcd's log, whose other fields may hold keys and values.
constexpr auto kHarmlessFields = std::to_array<std::string_view>({"level",
                                                                  "ts",
                                                                  "logger",
                                                                  "caller",
                                                                  "msg",
                                                                  "error",
                                                                  "stacktrace",
                                                                  "took",
                                                                  "duration",
                                                                  "expected-duration",
                                                                  "start",
                                                                  "end",
                                                                  "step_count",
                                                                  "time spent",
                                                                  "response type",
                                                                  "request count",
                                                                  "request size",
                                                                  "response count",
                                                                  "response size",
                                                                  "cluster-id",
                                                                  "local-member-id",
                                                                  "member-id",
                                                                  "remote-peer-id",
                                                                  "added-peer-id",
                                                                  "removed-remote-peer-id",
                                                                  "promoted-member-id",
                                                                  "leader-member-id",
                                                                  "added-peer-peer-urls",
                                                                  "remote-addr",
                                                                  "server-name",
                                                                  "address",
                                                                  "cluster-version",
                                                                  "storage-version",
                                                                  "etcd-version",
                                                                  "server-version",
                                                                  "from",
                                                                  "to",
                                                                  "path",
                                                                  "size",
                                                                  "bytes",
                                                                  "index",
                                                                  "term",
                                                                  "revision",
                                                                  "compact-revision",
                                                                  "current-revision",
                                                                  "hash",
                                                                  "commit-index",
                                                                  "applied-index",
                                                                  "snapshot-index",
                                                                  "current-db-size",
                                                                  "current-db-size-in-use",
                                                                  "quota-size",
                                                                  "alarm",
                                                                  "heartbeat-interval",
                                                                  "exceeded-duration",
                                                                  "retry-timeout",
                                                                  "stream-reader-type",
                                                                  "stream-writer-type",
                                                                  "signal"});

// Of Quorate's own, which etcd's container also has.
constexpr auto kOwnFields =
    std::to_array<std::string_view>({"cluster", "member", "request", "lastError", "history", "object"});

}  // namespace

std::string redact_log_line(const std::string& line) {
  auto entry = json::parse(line);
  if (!entry || !entry->is_object()) {
    // A line that was cut, or one of etcd 3.4's older logger. Both quote their keys.
    const size_t quote = line.find('"');
    return quote == std::string::npos ? line : line.substr(0, quote) + kRedacted;
  }
  const bool is_etcds = entry->get_object().contains("caller");
  for (auto& field : entry->get_object()) {
    const std::string_view name = field.key();
    if (std::ranges::count(kHarmlessFields, name) == 0 && (is_etcds || std::ranges::count(kOwnFields, name) == 0))
      field.value() = kRedacted;
  }
  return json::dump(*entry);
}

void redact(json::value& document) {
  if (json::object* members = document.if_object()) {
    members->erase("managedFields");
    for (auto& member : *members) {
      std::ranges::count(kFreeText, std::string_view(member.key())) > 0 ? blank(member.value())
                                                                        : redact(member.value());
    }
  } else if (json::array* elements = document.if_array()) {
    for (json::value& element : *elements) redact(element);
  } else if (boost::json::string* text = document.if_string()) {
    redact_text(*text);
  }
}

}  // namespace quorate::cli
