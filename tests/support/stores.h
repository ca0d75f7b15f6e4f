#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "backup/stores/store.h"
#include "lib/base/files.h"
#include "lib/net/address.h"

namespace quorate::stores::test {

// A loopback port that refuses connections, and that nothing else can take.
class DeadPort {
 public:
  DeadPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), address_(*net::ip_address("127.0.0.1", 0)) {
    EXPECT_EQ(bind(socket_.number(), address_.get(), address_.length), 0);
    getsockname(socket_.number(), address_.get(), &address_.length);
  }
  [[nodiscard]] uint16_t port() const { return address_.port(); }
  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port()); }
  [[nodiscard]] int descriptor() const { return socket_.number(); }

 private:
  Descriptor socket_;
  net::Address address_;
};

// Keeps the developer's own credentials and proxies out of the tests, and every default identity endpoint out of reach.
class SealedEnvironment : public testing::Environment {
 public:
  void SetUp() override {
    std::vector<std::string> names;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view variable = *entry;
      for (const char* start : {"AWS_", "AZURE_", "GOOGLE_", "GCE_", "STORAGE_", "OS_", "ST_", "MINIO_", "HTTP_",
                                "HTTPS_", "NO_PROXY", "http_", "https_", "no_proxy"}) {
        if (variable.starts_with(start)) names.emplace_back(variable.substr(0, variable.find('=')));
      }
    }
    for (const std::string& name : names) unsetenv(name.c_str());
    for (const char* name : {"AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL_STS", "AZURE_AUTHORITY_HOST",
                             "AZURE_POD_IDENTITY_AUTHORITY_HOST", "GCE_METADATA_HOST"}) {
      setenv(name, nowhere_.url().c_str(), 1);
    }
  }

 private:
  DeadPort nowhere_;
};
inline const testing::Environment* const kSealed =
    testing::AddGlobalTestEnvironment(std::make_unique<SealedEnvironment>().release());

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    EXPECT_EQ(std::getenv(name), nullptr) << name;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / "quorate-stores-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  // Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const {
    EXPECT_TRUE(write_file_durably(path_ + "/" + name, content));
    return path_ + "/" + name;
  }

 private:
  std::string path_;
};

inline std::string noise(size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::string block(65'521, '\0');  // a prime, so that no two parts are alike
  for (char& byte : block) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes.append(block, 0, size - bytes.size());
  return bytes;
}

// "ok", or the code and then the message.
inline std::string outcome(const Status& status) {
  return status ? "ok" : name_of(status.error().code) + " " + status.error().message();
}

inline Status put(Store& store, const std::string& key, std::string_view bytes) {
  constexpr size_t kPiece = 100'003;
  const auto sink = store.create(key);
  QUORATE_TRY(sink);
  for (size_t start = 0; start < bytes.size(); start += kPiece)
    QUORATE_TRY((*sink)->write(bytes.substr(start, kPiece)));
  return (*sink)->finish();
}

inline Result<std::string> drain(Source& source) {
  std::string bytes;
  std::vector<char> buffer(50'000);
  while (true) {
    const auto count = source.read(buffer);
    QUORATE_TRY(count);
    if (*count == 0) return bytes;
    bytes.append(buffer.data(), *count);
  }
}

inline Result<std::string> get(Store& store, const std::string& key) {
  const auto source = store.open(key);
  QUORATE_TRY(source);
  return drain(**source);
}

inline testing::AssertionResult holds(Store& store, const std::string& key, const std::string& bytes) {
  const auto content = get(store, key);
  if (!content) return testing::AssertionFailure() << outcome(content);
  if (*content == bytes) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "other content, of " << content->size() << " bytes";
}

// Such as "a:1 b/c:20", with the sizes; or the error.
inline std::string listing(Store& store, const std::string& prefix = "") {
  const auto entries = store.list(prefix);
  if (!entries) return outcome(entries);
  std::string text;
  for (const Entry& entry : *entries) text += (text.empty() ? "" : " ") + entry.key + ":" + std::to_string(entry.size);
  return text;
}

// Each of `more` replaces an entry of its name.
inline Settings with(Settings settings, const Settings& more) {
  for (const auto& [name, value] : more) settings[name] = value;
  return settings;
}

inline std::shared_ptr<Store> must_open(const std::string& url, const Settings& settings = {},
                                        const std::stop_token& stop = {}) {
  auto store = open_store(url, settings, stop);
  if (!store) throw std::runtime_error(store.error().message());
  return *store;
}

}  // namespace quorate::stores::test
