#include <cstdio>
#include <iostream>
#include <memory>

#include "api/backup_codec.h"
#include "backup/stores/store.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "lib/base/files.h"
#include "lib/base/json.h"

// The far end of pod_store.cc, which describes the messages.
namespace quorate::cli {
namespace {

void say(const json::object& message) { print(json::dump(message)); }

Status send_object(stores::Store& store, const std::string& key) {
  const auto source = store.open(key);
  QUORATE_TRY(source);
  std::string chunk(256 << 10, '\0');
  while (true) {
    const auto count = (*source)->read(chunk);
    if (!count || *count == 0) return count;
    say({{"bytes", *count}});
    std::fwrite(chunk.data(), 1, *count, stdout);
  }
}

Status send_listing(stores::Store& store, const std::string& prefix) {
  return store.visit(prefix, [](const stores::Entry& it) {
    say({{"key", it.key}, {"size", it.size}, {"modified", it.modified.time_since_epoch().count()}});
    return Status();
  });
}

Status share_store(const std::string& order_file) {
  const auto text = read_file(order_file);
  const auto order = text ? api::decode<api::CaptureOrder>(*text) : text.error();
  QUORATE_TRY(order);
  const auto store = stores::open_store(order->store.url, order->store.settings);
  QUORATE_TRY(store);
  for (std::string line; std::fflush(stdout) == 0 && std::getline(std::cin, line);) {
    const auto request = json::parse(line);
    QUORATE_TRY(request);
    const std::string key = json::text(*request, "/open");
    const Status sent = key.empty() ? send_listing(**store, json::text(*request, "/list")) : send_object(**store, key);
    const Error error = sent ? Error{} : sent.error();
    say({{"end", true}, {"code", name_of(error.code)}, {"operation", error.operation}, {"cause", error.cause}});
  }
  return {};
}

}  // namespace

Command share_store_command() {
  const auto order_file = std::make_shared<std::string>();
  return {"share-store",
          "Let a command elsewhere read a member's store, over standard input and output.",
          {{"--order-file", order_file.get(), "Where the agent puts the order to capture.", true}},
          [order_file] { return share_store(*order_file); }};
}

}  // namespace quorate::cli
