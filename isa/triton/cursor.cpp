#include "isa/triton/cursor.h"

#include <algorithm>
#include <cctype>

#include "isa/triton/ir.h"

namespace vaccel::isa::triton {
namespace {

constexpr std::string_view kOpeners = "([{<";
constexpr std::string_view kClosers = ")]}>";

bool is_one_of(std::string_view marks, char letter) {
  return std::ranges::find(marks, letter) != marks.end();
}

// The position of the quote that ends the string which begins at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  for (std::size_t i = start + 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i;
  }
  refuse("a string does not end");
}

// The position of the first of `marks` outside brackets and strings, or the size of the text.
std::size_t find_outside(std::string_view text, std::string_view marks) {
  std::size_t depth = 0, i = 0;
  for (; i < text.size(); ++i) {
    const char letter = text[i];
    const bool is_arrow = letter == '>' && i > 0 && text[i - 1] == '-';
    if (is_arrow) continue;
    if (depth == 0 && is_one_of(marks, letter)) break;
    if (letter == '"') i = end_of_string(text, i);
    if (is_one_of(kOpeners, letter)) ++depth;
    if (is_one_of(kClosers, letter) && depth > 0) --depth;
  }
  return i;
}

}  // namespace

std::string_view Cursor::rest() {
  for (;;) {
    advance(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with("//")) return rest_;
    advance(std::min(rest_.find('\n'), rest_.size()));
  }
}

bool Cursor::at_end() { return rest().empty(); }
bool Cursor::next_is(char mark) { return rest().starts_with(mark); }

bool Cursor::take(std::string_view wanted) {
  if (!rest().starts_with(wanted)) return false;
  advance(wanted.size());
  return true;
}

void Cursor::expect(std::string_view wanted) {
  if (!take(wanted)) reject(wanted);
}

std::string_view Cursor::word() {
  std::size_t length = !at_end() && is_one_of("%^#!", rest_.front()) ? 1 : 0;
  while (length < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[length])) != 0 ||
                                   is_one_of("_.$-", rest_[length]))) {
    ++length;
  }
  if (length == 0) reject("a name");
  return advance(length);
}

std::string_view Cursor::string() {
  if (!next_is('"')) reject("a string");
  return advance(end_of_string(rest_, 0) + 1);
}

std::string_view Cursor::group() {
  if (at_end() || !is_one_of(kOpeners, rest_.front())) reject("a bracket");
  const std::string_view closer = kClosers.substr(kOpeners.find(advance(1)), 1);
  const std::string_view inside = advance(find_outside(rest_, closer));
  expect(closer);
  return inside;
}

std::string_view Cursor::until(std::string_view marks) {
  return advance(find_outside(rest(), marks));
}

std::string_view Cursor::advance(std::size_t length) {
  const std::string_view taken = rest_.substr(0, length);
  rest_.remove_prefix(taken.size());
  return taken;
}

void Cursor::reject(std::string_view wanted) const {
  refuse("expected ", wanted, " before `",
         rest_.substr(0, std::min<std::size_t>(rest_.find('\n'), 40)), '`');
}

}  // namespace vaccel::isa::triton
