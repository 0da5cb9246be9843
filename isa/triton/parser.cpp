// MLIR's generic form, in which every operation has the same syntax:
//
//   %result:2 = "name"(%a, %b#1)[^successor] <{properties}> ({region}) {attributes} : type loc(...)

#include <algorithm>
#include <charconv>

#include "isa/module.h"
#include "isa/triton/cursor.h"
#include "isa/triton/ir.h"

namespace vaccel::isa::triton {
namespace {

constexpr std::size_t kMaxNesting = 100;
constexpr std::size_t kMaxRank = 30;  // So that a view's axes fit its operands.

constexpr std::array<std::pair<std::string_view, SmallFloat>, 4> kSmallFloats{{
    {"f8E4M3FN", SmallFloat::kE4M3},
    {"f8E5M2", SmallFloat::kE5M2},
    {"f8E4M3FNUZ", SmallFloat::kE4M3Fnuz},
    {"f8E5M2FNUZ", SmallFloat::kE5M2Fnuz},
}};

// Leaves `storage` as kNone for a type that has no lanes.
void read_element(std::string_view spelling, ValueType& type) {
  constexpr std::string_view kPointer = "!tt.ptr<";
  if (spelling.starts_with(kPointer)) {
    const std::string_view inner = spelling.substr(kPointer.size());
    ValueType pointee{Type::kI64};
    if (!inner.starts_with(kPointer)) {
      pointee = {};
      read_element(inner.substr(0, inner.find_first_of(",>")), pointee);
    }
    type.pointee_bytes = static_cast<std::int64_t>(bytes_of(pointee.storage));
    if (type.is_pointer()) type.storage = Type::kI64;
    return;
  }
  for (const auto& [name, format] : kSmallFloats) {
    if (name == spelling) type.small = format;
  }
  const Type named = type.small ? Type::kI8 : find_type(spelling).value_or(Type::kNone);
  if (contains(type_sets::kSignless | type_sets::kI1, named)) type.storage = named;
}

// `32x64xf16`, where each length is followed by an x.
std::string_view read_lengths(std::string_view text, Shape& shape) {
  for (std::int64_t length = 0;;) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), length);
    if (error != std::errc{} || end == text.end() || *end != 'x') return text;
    if (length < 1 || length > std::int64_t{kMaxLanes} / lanes_in(shape) ||
        shape.size() == kMaxRank) {
      refuse("a tensor may have 1 to ", kMaxLanes, " elements and up to ", kMaxRank, " axes");
    }
    shape.push_back(length);
    text = {end + 1, text.end()};
  }
}

class Parser {
 public:
  explicit Parser(std::string_view text) : cursor_(text) {}

  Source source() {
    Source read;
    while (!cursor_.at_end()) {
      if (cursor_.next_is('#')) {
        const std::string_view name = cursor_.word();
        cursor_.expect("=");
        read.aliases[name] = cursor_.until("\n");
      } else if (read.module.name.empty()) {
        read.module = operation(0);
      } else {
        refuse("there is more than one module");
      }
    }
    return read;
  }

 private:
  // Reads items up to `closer`, and that too.
  template <class Read>
  void list(std::string_view closer, Read read) {
    if (cursor_.take(closer)) return;
    do {
      read();
    } while (cursor_.take(","));
    cursor_.expect(closer);
  }

  ValueType type() {
    ValueType read;
    const std::string_view start = cursor_.rest();
    const bool is_tensor = cursor_.word() == "tensor";
    read.spelling = cursor_.since(start);
    std::string_view element = read.spelling;
    if (cursor_.next_is('<')) {
      const std::string_view inside = cursor_.group();
      read.spelling = cursor_.since(start);
      element = is_tensor ? read_lengths(inside, read.shape) : read.spelling;
    }
    read_element(element, read);
    return read;
  }

  std::string_view location() { return cursor_.take("loc") ? cursor_.group() : std::string_view(); }

  static void attributes(std::string_view text, Operation& into) {
    for (Cursor cursor(text); !cursor.at_end(); cursor.take(",")) {
      const std::string_view key = cursor.next_is('"') ? cursor.string() : cursor.word();
      into.attributes.emplace_back(key, cursor.take("=") ? cursor.until(",") : "true");
    }
  }

  Operation operation(std::size_t depth) {
    if (depth > kMaxNesting) refuse("regions may be nested ", kMaxNesting, " deep");
    Operation read;
    if (cursor_.next_is('%')) {
      read.result_name = cursor_.word();
      if (cursor_.take(":")) cursor_.word();
      cursor_.expect("=");
    }
    const std::string_view quoted = cursor_.string();
    read.name = quoted.substr(1, quoted.size() - 2);

    cursor_.expect("(");
    list(")", [&] {
      Use& use = read.operands.emplace_back(Use{cursor_.word()});
      if (cursor_.take("#")) use.index = static_cast<std::size_t>(parse_integer(cursor_.word()));
    });
    if (cursor_.take("[")) list("]", [&] { read.successors.push_back(cursor_.word()); });
    if (cursor_.next_is('<')) attributes(Cursor(cursor_.group()).group(), read);
    if (cursor_.take("(")) list(")", [&] { read.regions.push_back(region(depth + 1)); });
    if (cursor_.next_is('{')) attributes(cursor_.group(), read);

    cursor_.expect(":");
    cursor_.group();
    cursor_.expect("->");
    if (cursor_.take("(")) {
      list(")", [&] { read.results.push_back(type()); });
    } else {
      read.results.push_back(type());
    }
    read.location = location();
    return read;
  }

  Region region(std::size_t depth) {
    Region read;
    cursor_.expect("{");
    while (!cursor_.take("}")) {
      Block& block = read.emplace_back();
      if (cursor_.next_is('^')) header(block);
      do {
        block.operations.push_back(operation(depth));
      } while (!cursor_.next_is('^') && !cursor_.next_is('}'));
    }
    return read;
  }

  void header(Block& block) {
    block.label = cursor_.word();
    if (cursor_.take("(")) {
      list(")", [&] {
        const std::string_view name = cursor_.word();
        cursor_.expect(":");
        block.arguments.push_back({name, type(), location()});
      });
    }
    cursor_.expect(":");
  }

  Cursor cursor_;
};

}  // namespace

Source parse(std::string_view text) { return Parser(text).source(); }

}  // namespace vaccel::isa::triton
