#include "lib/kube/arena.h"

#include <boost/json/monotonic_resource.hpp>
#include <mutex>

namespace quorate::kube {
namespace {

constexpr size_t kFirstBlock = 32 << 10;

class Arena final : public boost::json::memory_resource {
  void* do_allocate(size_t bytes, size_t alignment) override {
    const std::scoped_lock lock(mutex_);
    return blocks_.allocate(bytes, alignment);
  }
  void do_deallocate(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  boost::json::monotonic_resource blocks_{kFirstBlock};
};

}  // namespace

boost::json::storage_ptr make_arena() { return boost::json::make_shared_resource<Arena>(); }

}  // namespace quorate::kube
