// The tokens of MLIR's text form.
#pragma once

#include <string_view>

namespace vaccel::isa::triton {

// Each call first skips spaces and comments. Those that return text throw CompileError unless it
// is there.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool at_end();
  bool next_is(char mark);
  bool take(std::string_view wanted);
  void expect(std::string_view wanted);

  // A name or a number, with any leading sigil.
  std::string_view word();
  // With its quotes.
  std::string_view string();
  // What lies between any kind of bracket and its partner.
  std::string_view group();
  // All up to the next of these marks that is outside brackets and strings, or else to the end.
  std::string_view until(std::string_view marks);

  // What has been read since an earlier `rest()`.
  std::string_view since(std::string_view earlier) const {
    return earlier.substr(0, earlier.size() - rest_.size());
  }
  std::string_view rest();

 private:
  std::string_view advance(std::size_t length);
  [[noreturn]] void reject(std::string_view wanted) const;

  std::string_view rest_;
};

}  // namespace vaccel::isa::triton
