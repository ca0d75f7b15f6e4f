#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "lib/base/result.h"

// Forgiving reads of JSON that others wrote. A path is a JSON Pointer, such as "/metadata/name";
// what is absent or of another type reads as empty.
namespace quorate::json {

using boost::json::array;
using boost::json::object;
using boost::json::value;

Result<value> parse(std::string_view text);
std::string dump(const value& document);
// With sorted keys, so that equal documents give equal text.
std::string canonical(const value& document);

const value& at(const value& document, std::string_view path);
std::string text(const value& document, std::string_view path);
int64_t integer(const value& document, std::string_view path);
bool flag(const value& document, std::string_view path);
const array& items(const value& document, std::string_view path);
std::map<std::string, std::string> strings(const value& document, std::string_view path);

object from_strings(const std::map<std::string, std::string>& entries);

}  // namespace quorate::json
