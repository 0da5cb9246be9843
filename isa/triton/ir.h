// Triton's IR, as read from MLIR's generic text form. Every view points into that text.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/concat.h"
#include "isa/tile_modes.h"
#include "isa/type.h"

namespace vaccel::isa::triton {

// Text that is not TTIR, or a kernel that cannot be lowered.
class CompileError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw CompileError(concat(parts...));
}

// Empty for a scalar.
using Shape = std::vector<std::int64_t>;

// Throws CompileError if no register has that many.
std::int64_t lanes_in(const Shape& shape);

struct ValueType {
  // How a lane is held: a pointer as i64, a small float as i8. kNone for any other type.
  Type storage = Type::kNone;
  std::optional<SmallFloat> small;
  std::int64_t pointee_bytes = 0;  // 0 unless it is a pointer.
  Shape shape;                     // It has 1 to kMaxLanes lanes.
  std::string_view spelling;

  bool is_pointer() const { return pointee_bytes != 0; }
  // If so, those bits are its NaN.
  bool lacks_negative_zero() const {
    return small == SmallFloat::kE4M3Fnuz || small == SmallFloat::kE5M2Fnuz;
  }
};

// `%name#index`.
struct Use {
  std::string_view name;
  std::size_t index = 0;

  bool operator==(const Use&) const = default;
};

struct Operation;

struct Argument {
  std::string_view name;
  ValueType type;
  std::string_view location;
};

struct Block {
  std::string_view label;
  std::vector<Argument> arguments;
  std::vector<Operation> operations;  // At least one.
};

using Region = std::vector<Block>;

struct Operation {
  std::string_view name;
  std::string_view result_name;
  std::vector<Use> operands;
  std::vector<std::string_view> successors;
  std::vector<Region> regions;
  std::vector<ValueType> results;
  // Properties and attributes alike, as they are spelled.
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  std::string_view location;

  bool has(std::string_view key) const;
  // These throw CompileError if the attribute is missing or of another kind.
  std::string_view spelled(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;  // Also for a boolean.
  std::vector<std::int64_t> integers(std::string_view key) const;
  std::string text(std::string_view key) const;  // A string or a symbol.
};

struct Source {
  Operation module;
  // What each `#name` stands for.
  std::unordered_map<std::string_view, std::string_view> aliases;
};

// Throws CompileError.
Source parse(std::string_view text);

// The text of a string in quotes, with MLIR's escapes.
std::string unquote(std::string_view quoted);
// Decimal or hex, as two's complement; `true` is 1. It may be followed by a type.
std::int64_t parse_integer(std::string_view spelling);

struct Place {
  std::string file;
  std::uint32_t line = 0;
  std::string name;  // Of the Python variable.
};

// The innermost place in a location that is not in Triton's own library; empty if there is none.
Place resolve(const Source& source, std::string_view location);

}  // namespace vaccel::isa::triton
