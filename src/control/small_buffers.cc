#include "control/small_buffers.h"

#include <grpc/event_engine/memory_allocator.h>
#include <openssl/bio.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

namespace quorate::control {
namespace {

using grpc_event_engine::experimental::MemoryAllocator;
using grpc_event_engine::experimental::MemoryRequest;

// gRPC keeps three slices of the usual size ready for each connection, and takes another whenever one is full.
constexpr size_t kUsualSlice = 8 << 10;
constexpr size_t kSmallSlice = 1 << 10;
// As in OpenSSL's own pair: one TLS record.
constexpr size_t kMostWaiting = 17 << 10;

// TSan cannot see the lock that gRPC holds around each use of a pair.
#ifdef __SANITIZE_THREAD__
constexpr bool kMakesPairs = false;
#else
constexpr bool kMakesPairs = true;
#endif

std::atomic<bool>& is_sparing() {
  static std::atomic<bool> flag = false;
  return flag;
}

// One of a pair of BIOs, which hold memory only while bytes wait. gRPC uses a pair from one thread at a time.
struct End {
  std::shared_ptr<std::string> incoming;
  std::shared_ptr<std::string> outgoing;
};

End& end_of(BIO* bio) { return *static_cast<End*>(BIO_get_data(bio)); }

int read_end(BIO* bio, char* bytes, size_t most, size_t* count) {
  std::string& waiting = *end_of(bio).incoming;
  BIO_clear_retry_flags(bio);
  if (waiting.empty()) {
    BIO_set_retry_read(bio);
    return -1;
  }
  *count = waiting.copy(bytes, most);
  waiting.erase(0, *count);
  if (waiting.empty()) waiting.shrink_to_fit();
  return *count > 0 ? 1 : 0;
}

int write_end(BIO* bio, const char* bytes, size_t most, size_t* count) {
  std::string& waiting = *end_of(bio).outgoing;
  BIO_clear_retry_flags(bio);
  if (waiting.size() == kMostWaiting) {
    BIO_set_retry_write(bio);
    return -1;
  }
  *count = std::min(most, kMostWaiting - waiting.size());
  waiting.append(bytes, *count);
  return *count > 0 ? 1 : 0;
}

// NOLINTNEXTLINE(google-runtime-int): OpenSSL's signature
long control_end(BIO* bio, int command, long /*number*/, void* /*pointer*/) {
  if (command == BIO_CTRL_PENDING) return std::ssize(*end_of(bio).incoming);
  if (command == BIO_CTRL_WPENDING) return std::ssize(*end_of(bio).outgoing);
  return command == BIO_CTRL_FLUSH ? 1 : 0;
}

int destroy_end(BIO* bio) {
  delete &end_of(bio);
  return 1;
}

BIO* make_end(End end) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "sparing pair");
    BIO_meth_set_read_ex(method, read_end);
    BIO_meth_set_write_ex(method, write_end);
    BIO_meth_set_ctrl(method, control_end);
    BIO_meth_set_destroy(method, destroy_end);
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, new End(std::move(end)));
  BIO_set_init(bio, 1);
  return bio;
}

// OpenSSL calls this for each new connection, which gRPC gives no other way to reach.
void release_when_idle(void* connection, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/,
                       long /*number*/,  // NOLINT(google-runtime-int): OpenSSL's signature
                       void* /*pointer*/) {
  SSL_set_mode(static_cast<SSL*>(connection), SSL_MODE_RELEASE_BUFFERS);
}

}  // namespace

void spare_buffers() {
  if (!is_sparing().exchange(true)) SSL_get_ex_new_index(0, nullptr, release_when_idle, nullptr, nullptr);
}

// The linker sends gRPC's calls of two functions here; CMakeLists.txt names them.
int usual_pair(BIO** one, size_t one_size, BIO** other, size_t other_size) asm("__real_BIO_new_bio_pair");
int make_pair(BIO** one, size_t one_size, BIO** other, size_t other_size) asm("__wrap_BIO_new_bio_pair");
grpc_slice usual_slice(MemoryAllocator* allocator, MemoryRequest request) asm("__real_" QUORATE_MAKE_SLICE);
grpc_slice make_slice(MemoryAllocator* allocator, MemoryRequest request) asm("__wrap_" QUORATE_MAKE_SLICE);

int make_pair(BIO** one, size_t one_size, BIO** other, size_t other_size) {
  if (!kMakesPairs || !is_sparing() || one_size != 0 || other_size != 0)
    return usual_pair(one, one_size, other, other_size);
  const End end{std::make_shared<std::string>(), std::make_shared<std::string>()};
  *one = make_end(end);
  *other = make_end({end.outgoing, end.incoming});
  return 1;
}

grpc_slice make_slice(MemoryAllocator* allocator, MemoryRequest request) {
  return usual_slice(allocator, is_sparing() && request.max() == kUsualSlice ? MemoryRequest(kSmallSlice) : request);
}

}  // namespace quorate::control
