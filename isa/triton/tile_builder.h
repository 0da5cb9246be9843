// Appends instructions on tiles, broadcasting as NumPy does.
#pragma once

#include "isa/lowering/builder.h"
#include "isa/triton/ir.h"

namespace vaccel::isa::triton {

// A register or an immediate. It holds no lanes for an axis along which it does not change, so a
// broadcast costs nothing until an instruction needs it.
struct Tile : lowering::Scalar {
  Shape extents;  // 1 along such an axis; empty if it has only one lane.

  bool is_uniform() const { return extents.empty(); }
  bool varies_within_rows() const { return !extents.empty() && extents.back() > 1; }
  bool is(std::int64_t value) const;
  // The same lanes, in the same order.
  Tile reshaped(Shape shape) const;
};

Tile integer(Type type, std::int64_t value);
Tile real(Type type, double value);
// Sign-extended. For an integer tile that is constant.
std::int64_t value_of(const Tile& constant);
// The extents that all of them broadcast to.
Shape common_extents(std::span<const Tile> tiles);
// For a dense tile, in lanes.
Shape strides_of(const Shape& shape);

// Lanes of a tile: those at first + sum(index * strides), for each index within `lengths`.
struct Selection {
  Shape lengths;
  Shape strides;
  Tile first = integer(Type::kI64, 0);
};

// Along `axis`, the lanes from `first` on, `step` apart; all lanes along the other axes.
Selection slice_of(const Shape& shape, std::size_t axis, std::int64_t first, std::int64_t length,
                   std::int64_t step = 1);

using Label = std::size_t;

class TileBuilder : public lowering::Builder {
 public:
  Tile fresh(Type type, Shape extents = {});

  // For an instruction that works lane by lane. `type` may be unsigned; by default it is the last
  // input's. Integer sums and products with 0 or 1 take no instruction.
  Tile apply(Opcode opcode, std::vector<Tile> inputs, Type type = Type::kNone,
             Type source = Type::kNone);
  // By mnemonic. Halves are computed in f32 where the instruction lacks them.
  Tile apply(std::string_view mnemonic, std::vector<Tile> inputs, Type type = Type::kNone);
  // `cvt`, reading the tile as its own type or as `source`.
  Tile cast(Type type, const Tile& tile, Type source = Type::kNone);
  Tile reinterpret(Type type, const Tile& tile);
  Tile iota(std::int64_t lanes);

  // For any other instruction; the operands follow the table.
  void put(Opcode opcode, Type type, const std::vector<Tile>& operands, Type source = Type::kNone);
  void put(std::string_view mnemonic, const std::vector<Tile>& operands);

  // Gives it lanes for all of these extents, which it broadcasts to.
  Tile spread(const Tile& tile, const Shape& extents);
  Tile view(const Tile& tile, const Selection& selection);
  // Changes `target` itself, which must have been written before.
  void place(const Tile& target, const Tile& part, const Selection& selection);
  // A register of its own with these extents, which later instructions may change.
  Tile copy(const Tile& tile, const Shape& extents);
  // Gives every target its source's old value.
  void assign(std::span<const Tile> targets, std::span<const Tile> sources);

  Label new_label();
  void bind(Label label);
  void jump(Label to);
  void branch(const Tile& condition, Label then, Label otherwise);
  // Emits `body(index)` once, to run for each i64 index from `first` to before `end`.
  template <class Body>
  void repeat(const Tile& first, const Tile& end, Body body) {
    const Tile index = copy(first, {});
    loop([&] { return apply(Opcode::kLess, {index, end}); },
         [&] {
           body(index);
           put(Opcode::kAdd, Type::kI64, {index, index, integer(Type::kI64, 1)});
         });
  }
  // Runs `body()` for as long as `test()` gives true.
  template <class Test, class Body>
  void loop(Test test, Body body) {
    const Label head = new_label(), inside = new_label(), done = new_label();
    bind(head);
    branch(test(), inside, done);
    bind(inside);
    body();
    jump(head);
    bind(done);
  }

  // The address of a copy in the kernel's data. The size of the arguments must have been set.
  Tile string(std::string_view text);

  // Ends the code, and turns labels into positions.
  Kernel finish();

 private:
  void put_selection(Opcode opcode, const Tile& to, const Tile& from, const Selection& selection);

  std::vector<std::size_t> labels_;
};

}  // namespace vaccel::isa::triton
