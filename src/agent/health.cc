#include "agent/health.h"

namespace quorate::agent {
namespace {

// A posting this old means that the agent is stuck on its disk.
constexpr Duration kStale = 5s;

}  // namespace

net::Response answer_probe(const net::Request& request, const control::Board& board, control::Board::Instant now) {
  // A restart of the container mends nothing that can be wrong with etcd.
  if (request.path() == "/livez") return {.body = "ok\n"};
  if (request.path() != "/readyz") return {.status = 404, .body = "not found\n"};
  const control::Board::Posting posting = board.read();
  if (posting.report.state == api::EtcdState::Serving && now - posting.posted < kStale) return {.body = "ok\n"};
  return {.status = 503, .body = "not a serving voter\n"};
}

}  // namespace quorate::agent
