#include "lib/base/printable.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>

#include "lib/base/format.h"

namespace quorate {
namespace {

struct Letter {
  std::string_view bytes;
  utf8proc_int32_t code = -1;  // of a byte that is no UTF-8

  [[nodiscard]] bool is_visible() const {
    const utf8proc_category_t kind = utf8proc_category(code);
    return code >= 0 && kind != UTF8PROC_CATEGORY_CC && kind != UTF8PROC_CATEGORY_CF && kind != UTF8PROC_CATEGORY_ZL &&
           kind != UTF8PROC_CATEGORY_ZP && kind != UTF8PROC_CATEGORY_CN;
  }
  [[nodiscard]] size_t width() const { return code < 0 ? 1 : utf8proc_charwidth(code); }
};

Letter take_letter(std::string_view& text) {
  Letter letter;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &letter.code);
  letter.bytes = text.substr(0, std::max<utf8proc_ssize_t>(size, 1));
  text.remove_prefix(letter.bytes.size());
  return letter;
}

std::string escape(std::string_view bytes, bool keeps_lines) {
  std::string text;
  while (!bytes.empty()) {
    const Letter letter = take_letter(bytes);
    const bool is_layout = letter.code == '\n' || letter.code == '\t' || letter.code == '\\';
    if (is_layout ? keeps_lines : letter.is_visible()) {
      text += letter.bytes;
      continue;
    }
    for (const unsigned char byte : letter.bytes) text += format("\\x{:02x}", byte);
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape(bytes, false); }
std::string printable_lines(std::string_view bytes) { return escape(bytes, true); }

std::string from_printable(std::string_view text) {
  constexpr size_t kEscapeSize = 4;
  std::string bytes;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text.starts_with("\\x") && text.size() >= kEscapeSize &&
        std::from_chars(&text[2], text.data() + kEscapeSize, byte, 16).ptr == text.data() + kEscapeSize;
    bytes += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? kEscapeSize : 1);
  }
  return bytes;
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    if (take_letter(bytes).code < 0) return false;
  }
  return true;
}

size_t width_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_letter(text).width();
  return width;
}

std::string fit(std::string_view text, size_t width) {
  constexpr std::string_view kGap = "...";
  const size_t whole = width_of(text);
  if (whole <= width) return std::string(text);
  const size_t room = width - std::min(width, kGap.size());
  std::string head;
  size_t used = 0;
  size_t passed = 0;
  while (!text.empty() && whole - passed > room - room / 2) {
    const Letter letter = take_letter(text);
    passed += letter.width();
    if (used + letter.width() != passed || passed > room / 2) continue;
    head += letter.bytes;
    used = passed;
  }
  return head.append(kGap).append(text);
}

}  // namespace quorate
