#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backup/stores/store.h"

namespace quorate::test {

// A store in memory that gives what was last written, under any key.
class OneObject final : public stores::Store {
 public:
  Result<std::vector<stores::Entry>> list(const std::string& /*prefix*/) override {
    return std::vector<stores::Entry>();
  }
  Status visit(const std::string& /*prefix*/, const Visitor& /*visitor*/) override { return {}; }
  Result<std::unique_ptr<Source>> open(const std::string& /*key*/) override {
    return std::unique_ptr<Source>(std::make_unique<Reader>(bytes_));
  }
  Result<std::unique_ptr<Sink>> create(const std::string& /*key*/) override {
    if (is_locked) return std::unique_ptr<Sink>(std::make_unique<Refuser>());
    bytes_.clear();
    return std::unique_ptr<Sink>(std::make_unique<Writer>(bytes_));
  }
  Status remove(const std::string& /*key*/) override { return {}; }
  Status sweep(const std::string& /*prefix*/, Time /*before*/) override { return {}; }

  bool is_locked = false;

 private:
  struct Refuser final : Sink {
    Status write(std::string_view /*bytes*/) override { return {}; }
    Status finish() override { return Error{Code::StoreError, "write", "the object is locked"}; }
  };

  struct Reader final : Source {
    explicit Reader(std::string_view bytes) : rest(bytes) {}
    Result<size_t> read(std::span<char> buffer) override {
      const size_t count = rest.copy(buffer.data(), buffer.size());
      rest.remove_prefix(count);
      return count;
    }
    std::string_view rest;
  };

  struct Writer final : Sink {
    explicit Writer(std::string& bytes) : written(bytes) {}
    Status write(std::string_view bytes) override {
      written += bytes;
      return {};
    }
    Status finish() override { return {}; }
    std::string& written;
  };

  std::string bytes_;
};

}  // namespace quorate::test
