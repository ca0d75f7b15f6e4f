#pragma once

#include <string>

#include "hosts/member_pod.h"
#include "lib/base/json.h"

namespace quorate::local {

struct RenderOptions {
  std::string root;  // the files go under this; empty on the machine itself
  std::string namespace_name;
  std::string address;
  std::string agent_image;
  api::Version default_version;
  hosts::Images images;
};

struct Rendered {
  std::string endpoint;
  std::string client_directory;  // empty without TLS
  std::string objects_file;
};

// Writes all that a kubelet needs to run a cluster's first member, and the objects with which the operator takes it
// over. Fails with Invalid for the manifest, and with Occupied where something is in the way; it then writes
// nothing.
Result<Rendered> render(json::value manifest, const RenderOptions& options);

}  // namespace quorate::local
