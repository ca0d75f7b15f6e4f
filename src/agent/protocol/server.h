#pragma once

#include <memory>
#include <string>

#include "agent/protocol/report_publisher.h"
#include "api/accounts.h"
#include "api/commands.h"
#include "api/instructions.h"
#include "api/source.h"
#include "lib/base/result.h"

namespace quorate::protocol {

// What an agent does for Link's calls of the same names. Calls come from several threads, and may block. Each posts
// its effect on the publisher before it returns.
class Handler {
 public:
  virtual ~Handler() = default;

  virtual void refresh() = 0;
  virtual Status assign(const api::Assignment& assignment, bool restart,
                        const std::optional<api::EtcdConfig>& replaces) = 0;
  virtual Result<std::string> signing_request(api::Side side) = 0;
  virtual Status install(const api::Certificates& certificates) = 0;
  virtual Status run(const api::Command& command) = 0;
  virtual Status instruct(const api::Instruction& instruction) = 0;
  virtual Status set_accounts(const api::Accounts& accounts) = 0;
  virtual Result<api::SourceReport> call_source(const api::SourceAccess& access,
                                                const std::optional<api::Command>& command) = 0;
};

struct ServerOptions {
  std::string address;  // empty: all
  int port = 0;
  std::string control_directory;  // holds `token` and `ca.crt`
  std::string private_directory;  // for the key of this process's certificate
};

// The agent's end of a Link. Only a caller with a certificate from the control CA gets past the handshake.
class Server {
 public:
  virtual ~Server() = default;

  // With port 0 in the options, the one that the system chose.
  [[nodiscard]] virtual int port() const = 0;
};

// `handler` and `publisher` must outlive the server.
Result<std::unique_ptr<Server>> serve(const ServerOptions& options, Handler& handler, const ReportPublisher& publisher);

}  // namespace quorate::protocol
