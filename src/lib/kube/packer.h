#pragma once

#include <mutex>
#include <string>

#include "lib/base/json.h"

namespace quorate::kube {

// Compresses objects of one kind. They are much alike, so the first is the dictionary for all. Thread-safe.
class Packer {
 public:
  std::string pack(const json::value& object);
  // Takes only what this has packed.
  [[nodiscard]] json::value unpack(const std::string& packed, boost::json::storage_ptr storage = {}) const;

 private:
  std::once_flag sampled_;
  std::string sample_;
};

}  // namespace quorate::kube
