#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "backup/stores/endpoint.h"
#include "lib/net/http_server.h"

namespace quorate::stores::test {

// Reads "a=b&c=d".
Query decode(std::string_view text);

// Google Cloud Storage's JSON API and Google's token endpoint, written from their documentation, for what
// fake-gcs-server cannot show. It checks tokens and generations, takes a chunk that is sent again only once, keeps only
// part of some chunks, and gives some pages empty.
class GcsMock {
 public:
  GcsMock();

  [[nodiscard]] std::string url() const;
  // A service account's key file.
  [[nodiscard]] std::string account() const { return account_with(key_); }
  [[nodiscard]] std::string account_with_another_key() const;

 private:
  struct Object {
    std::string bytes;
    std::string generation;
    Time updated;
  };
  struct Session {
    std::string name;
    std::string bytes;
    int chunks = 0;
    bool is_complete = false;
  };

  [[nodiscard]] std::string account_with(const std::string& key) const;
  net::Response handle(const net::Request& request);
  [[nodiscard]] net::Response issue_token(Query form) const;
  [[nodiscard]] net::Response list(Query query) const;
  net::Response on_object(const net::Request& request, const std::string& name, Query query);
  net::Response on_upload(const net::Request& request, Query query);
  net::Response on_chunk(const net::Request& request, Session& session);
  net::Response store(const net::Request& request, const std::string& name, std::string bytes);

  const std::string key_;
  std::mutex mutex_;
  std::map<std::string, Object> objects_;
  std::map<std::string, Session> sessions_;
  int counter_ = 0;
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace quorate::stores::test
