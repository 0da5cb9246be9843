// Attributes and locations, which the parser leaves as text.

#include "isa/triton/ir.h"

#include <algorithm>
#include <charconv>

#include "isa/module.h"
#include "isa/triton/cursor.h"

namespace vaccel::isa::triton {
namespace {

// Reads `"file":line:column`, `"name"(location)`, `callsite(location at location)` or `#alias`.
// `budget` bounds the work, as aliases may refer to each other in any way.
Place read_place(const Source& source, Cursor& cursor, int& budget) {
  if (--budget < 0) return {};
  if (cursor.next_is('#')) {
    const auto found = source.aliases.find(cursor.word());
    if (found == source.aliases.end()) return {};
    Cursor alias(found->second);
    return read_place(source, alias, budget);
  }
  Place place;
  if (cursor.next_is('"')) {
    std::string text = unquote(cursor.string());
    if (cursor.take(":")) {
      place.line = static_cast<std::uint32_t>(parse_integer(cursor.word()));
      place.file = std::move(text);
      if (cursor.take(":")) cursor.word();
      return place;
    }
    if (cursor.next_is('(')) {
      Cursor inner(cursor.group());
      place = read_place(source, inner, budget);
    }
    place.name = std::move(text);
    return place;
  }
  const std::string_view kind = cursor.word();
  if (kind == "fused" && cursor.next_is('<')) cursor.group();
  if (!cursor.next_is('(') && !cursor.next_is('[')) return place;
  Cursor inner(cursor.group());
  place = read_place(source, inner, budget);
  const bool is_users =
      place.line != 0 && place.file.find("/triton/language/") == std::string::npos;
  return !is_users && inner.take("at") ? read_place(source, inner, budget) : place;
}

}  // namespace

std::int64_t lanes_in(const Shape& shape) {
  std::int64_t lanes = 1;
  for (const std::int64_t length : shape) {
    if (length < 1 || length > std::int64_t{kMaxLanes} / lanes)
      refuse("a tile may have 1 to ", kMaxLanes, " lanes");
    lanes *= length;
  }
  return lanes;
}

std::string unquote(std::string_view quoted) {
  if (quoted.size() < 2 || quoted.front() != '"') refuse("expected a string, not ", quoted);
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    unsigned char code = 0;
    const char* const digits = &quoted[i + 1];
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (i + 3 < quoted.size() &&
               std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      text += static_cast<char>(code);
      i += 2;
    } else {
      ++i;
      text += quoted[i] == 'n' ? '\n' : quoted[i] == 't' ? '\t' : quoted[i];
    }
  }
  return text;
}

std::int64_t parse_integer(std::string_view spelling) {
  std::string_view digits = spelling.substr(0, spelling.find(' '));
  if (digits == "true" || digits == "false") return digits == "true" ? 1 : 0;
  const bool is_negative = digits.starts_with('-');
  digits.remove_prefix(is_negative ? 1 : 0);
  const bool is_hex = digits.starts_with("0x");
  digits.remove_prefix(is_hex ? 2 : 0);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size, is_hex ? 16 : 10);
  if (error != std::errc{} || end != digits.end()) refuse("expected an integer, not ", spelling);
  return static_cast<std::int64_t>(is_negative ? 0 - size : size);
}

bool Operation::has(std::string_view key) const {
  return std::ranges::any_of(attributes, [&](const auto& entry) { return entry.first == key; });
}

std::string_view Operation::spelled(std::string_view key) const {
  for (const auto& [found, value] : attributes) {
    if (found == key) return value;
  }
  refuse(name, " has no attribute ", key);
}

std::int64_t Operation::integer(std::string_view key) const { return parse_integer(spelled(key)); }

std::vector<std::int64_t> Operation::integers(std::string_view key) const {
  Cursor cursor(spelled(key));
  cursor.expect("array");
  Cursor items(cursor.group());
  items.word();
  std::vector<std::int64_t> values;
  while (items.take(":") || items.take(",")) values.push_back(parse_integer(items.word()));
  return values;
}

std::string Operation::text(std::string_view key) const {
  std::string_view value = spelled(key);
  if (!value.starts_with('@')) return unquote(value);
  value.remove_prefix(1);
  return value.starts_with('"') ? unquote(value) : std::string(value);
}

Place resolve(const Source& source, std::string_view location) {
  if (location.empty()) return {};
  int budget = 256;
  Cursor cursor(location);
  return read_place(source, cursor, budget);
}

}  // namespace vaccel::isa::triton
