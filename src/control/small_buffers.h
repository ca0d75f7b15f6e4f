#pragma once

namespace quorate::control {

// gRPC 1.51 and OpenSSL hold 94 KB of buffers for each connection at rest, with no option for less. After this, the
// connections that this process makes or accepts hold 3 KB. That suits many quiet ones, and slows bulk transfers.
void spare_buffers();

}  // namespace quorate::control
