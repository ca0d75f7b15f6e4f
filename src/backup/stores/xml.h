#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "backup/stores/service.h"
#include "lib/base/result.h"

namespace quorate::stores {

// Fails with StoreError unless its outermost element is `root`: a web page must not read as an empty listing.
inline Result<pugi::xml_document> parse_xml(std::string_view text, const char* root) {
  pugi::xml_document document;
  if (document.load_buffer(text.data(), text.size()) && document.child(root)) return document;
  return Error{Code::StoreError, "", std::string("the server's answer is not the expected ") + root};
}

// The Error element of S3, STS and Azure.
inline ServiceError service_error_in_xml(std::string_view text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  const pugi::xml_node error =
      document.child("Error") ? document.child("Error") : document.first_child().child("Error");
  const std::string name = error.child_value("Code");
  // Azure has one message for a wrong key, a wrong clock and an expired signature.
  const pugi::xml_node detail = error.child("AuthenticationErrorDetail");
  return {.name = name,
          .text = name.empty() ? "" : name + ": " + (detail ? detail : error.child("Message")).child_value()};
}

}  // namespace quorate::stores
