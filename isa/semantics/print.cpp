// printf from a kernel.

#include <bit>
#include <cstdio>

#include "isa/core.h"

namespace vaccel::isa::pipe {
namespace {

// The chip also drops what does not fit a core's print buffer.
constexpr std::size_t kMaxOutputBytes = 1 << 20;
constexpr std::size_t kMaxWidthDigits = 3;

template <class T>
std::string format_one(const std::string& specification, T value) {
  std::string text(
      static_cast<std::size_t>(std::snprintf(nullptr, 0, specification.c_str(), value)), '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

std::string_view take_while(std::string_view& text, std::string_view letters,
                            std::size_t most = std::string_view::npos) {
  const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(letters), most));
  text.remove_prefix(taken.size());
  return taken;
}

// `rest` is what follows a '%', and loses the conversion.
std::string format_value(Core& core, std::string_view& rest, std::uint64_t value) {
  std::string specification = "%";
  specification += take_while(rest, "-+ #0");
  specification += take_while(rest, "0123456789", kMaxWidthDigits);
  if (rest.starts_with('.')) {
    specification += take_while(rest, ".", 1);
    specification += take_while(rest, "0123456789", kMaxWidthDigits);
  }
  const std::string_view length = take_while(rest, "hlzjt", 2);
  const std::string_view conversion = take_while(rest, "diuxXocspfFeEgGaA", 1);
  if (conversion.empty())
    trap("printf does not support the conversion ", specification, rest.substr(0, 1));

  // Values arrive at their full width, so unlike in C a length is needed only to cut them.
  const int cut = length == "hh" ? 56 : length == "h" ? 48 : 0;
  switch (conversion.front()) {
    case 'd':
    case 'i':
      return format_one(specification + "ld", static_cast<std::int64_t>(value << cut) >> cut);
    case 'u':
    case 'x':
    case 'X':
    case 'o': {
      const bool is_negative_int = length.empty() && value >> 31 == ~std::uint64_t{0} >> 31;
      const int dropped = is_negative_int ? 32 : cut;
      return format_one(specification + 'l' + conversion.front(), value << dropped >> dropped);
    }
    case 'c':
      return format_one(specification + 'c', static_cast<int>(static_cast<std::uint8_t>(value)));
    case 's':
      return format_one(specification + 's', core.string_at(value).c_str());
    case 'p':
      return format_one("0x%lx", value);
    default:
      return format_one(specification + conversion.front(), std::bit_cast<double>(value));
  }
}

std::string format(Core& core, const Call& call) {
  const std::string pattern = core.string_at(call[0]);
  std::string text;
  std::size_t next = 1;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    if (letter != '%' || !take_while(rest, "%", 1).empty()) {
      text += letter;
    } else if (next == call.size()) {
      trap("printf's format needs more than its ", call.size() - 1, " values");
    } else {
      text += format_value(core, rest, call[next++]);
    }
  }
  return text;
}

}  // namespace

void Print(Core& core, Call& call) {
  if (core.output.size() >= kMaxOutputBytes) return;
  core.output += format(core, call);
  if (core.output.size() >= kMaxOutputBytes) core.output += "\n[the block's output is cut here]\n";
}

void Trap(Core& core, Call& call) {
  throw isa::Trap(isa::Trap::Kind::kAssertion, format(core, call));
}

}  // namespace vaccel::isa::pipe
