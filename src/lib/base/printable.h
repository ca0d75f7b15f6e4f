#pragma once

#include <string>
#include <string_view>

// Keys and values are any bytes, and must neither steer a terminal nor break a document.
namespace quorate {

// Text stays as it is. A backslash, and each byte of what is invalid or invisible, becomes such as \x0a.
std::string printable(std::string_view bytes);
// The reverse. A backslash that begins no such escape stands for itself.
std::string from_printable(std::string_view text);
// For text that is read and never typed back: line ends, tabs and backslashes stay too.
std::string printable_lines(std::string_view bytes);
bool is_utf8(std::string_view bytes);

// How many columns of a terminal it takes.
size_t width_of(std::string_view text);
// If it is wider, its middle is left out, since both ends of a key tell.
std::string fit(std::string_view text, size_t width);

}  // namespace quorate
