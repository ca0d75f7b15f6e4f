#pragma once

#include "control/board.h"
#include "net/http.h"

namespace quorate::agent {

// Answers the kubelet's probes, /livez and /readyz.
net::Response answer_probe(const net::Request& request, const control::Board& board, control::Board::Instant now);

}  // namespace quorate::agent
