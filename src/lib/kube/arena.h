#pragma once

#include <boost/json/storage_ptr.hpp>

namespace quorate::kube {

// Storage for objects that are read together and soon dropped. It is a few large blocks, so it leaves no holes between
// what lives long. Copies of the objects share it, from any thread, and nothing is freed until the last has gone.
boost::json::storage_ptr make_arena();

}  // namespace quorate::kube
