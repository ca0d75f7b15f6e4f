#pragma once

#include <string>
#include <string_view>

#include "lib/base/result.h"

namespace quorate {

// Fails with NotFound when there is no such file, and with FileError otherwise.
Result<std::string> read_file(const std::string& path);
// Readers see the old content or the new, never a mix, and the new outlasts a power cut.
Status write_file_durably(const std::string& path, std::string_view content, unsigned mode = 0600);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace quorate
