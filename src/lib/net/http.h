#pragma once

#include <map>
#include <string>
#include <string_view>

namespace quorate::net {

// Names that were received are in lower case.
using Headers = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method = "GET";
  std::string target = "/";  // the path and the query, already escaped
  Headers headers;
  std::string body;

  [[nodiscard]] std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

}  // namespace quorate::net
