// Pointer arithmetic, loads, stores and atomics.

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {
namespace {

// Rows shorter than this are cheaper as one long row of addresses.
constexpr std::int64_t kLeastWidth = 8;

// One access: the operands that give its addresses, and the lanes that it has.
class Access {
 public:
  // It has lanes only along the axes on which the pointer, the mask or `extents` vary.
  Access(TileBuilder& builder, const Value& pointer, const Value* mask, const Shape& extents)
      : builder_(builder) {
    if (!pointer.type.is_pointer()) refuse("it needs a pointer");
    const Value all{{}, integer(Type::kI1, 1)};
    const Value& active = mask ? *mask : all;
    extents_ =
        common_extents(std::array{pointer.base, pointer.tile, active.tile, Tile{{}, extents}});
    std::int64_t width = extents_.empty() ? 1 : extents_.back();

    if (width < kLeastWidth && lanes_in(extents_) > width) {
      const Tile zero = integer(Type::kI64, 0);
      width = lanes_in(extents_);
      operands_ = {pointer.tensor,
                   zero,
                   integer(Type::kI64, 1),
                   zero,
                   fitted(lanes_of(builder, pointer)),
                   zero,
                   integer(Type::kI64, width),
                   all.tile,
                   fitted(active.tile)};
      return;
    }
    const Parts offset = pointer.parts ? *pointer.parts : parts_of(pointer);
    const Parts set = parts_of(active);
    offset_type_ = offset.row.type;
    operands_ = {pointer.tensor,
                 for_rows(pointer.base),
                 integer(Type::kI64, pointer.scale),
                 for_rows(offset.row),
                 for_columns(offset.column),
                 offset.step,
                 integer(Type::kI64, width),
                 for_rows(set.row),
                 for_columns(set.column)};
  }

  const Shape& extents() const { return extents_; }
  // A scalar, or a lane for each of the access.
  Tile fitted(const Tile& tile) const {
    return tile.is_uniform() ? tile : builder_.spread(tile, extents_);
  }

  void emit(Opcode opcode, Type type, const Tile& first, std::initializer_list<Tile> last) const {
    std::vector<Tile> operands{first};
    operands.insert(operands.end(), operands_.begin(), operands_.end());
    operands.insert(operands.end(), last);
    builder_.put(opcode, type, operands, offset_type_);
  }

 private:
  Tile for_rows(const Tile& tile) const {
    if (tile.is_uniform()) return tile;
    Shape rows = extents_;
    rows.at(rows.size() - 1) = 1;
    return builder_.spread(tile, rows);
  }

  Tile for_columns(const Tile& tile) const {
    return tile.varies_within_rows() && lanes_in(tile.extents) == tile.extents.back()
               ? tile
               : fitted(tile);
  }

  TileBuilder& builder_;
  Shape extents_;
  Type offset_type_ = Type::kI64;
  std::vector<Tile> operands_;
};

const Value* optional_operand(const Site& site, std::size_t position) {
  return position < site.operands.size() ? &site.operands[position] : nullptr;
}

// Lanes that are masked off and have no `other` are 0.
Values lower_load(Site& site) {
  TileBuilder& builder = site.builder;
  const Type type = site.result_type().storage;
  const Value* given = optional_operand(site, 2);
  const Tile other = given ? lanes_of(builder, *given) : integer(type, 0);
  const Access access(builder, site.value(0), optional_operand(site, 1), other.extents);
  const Tile result = builder.fresh(type, access.extents());
  access.emit(Opcode::kLoadTile, type, result, {access.fitted(other)});
  return site.result(result);
}

Values lower_store(Site& site) {
  const Tile lanes = lanes_of(site.builder, site.value(1));
  const Access access(site.builder, site.value(0), optional_operand(site, 2), lanes.extents);
  access.emit(Opcode::kStoreTile, lanes.type, site.builder.spread(lanes, access.extents()), {});
  return {};
}

// The host's atomics are sequentially consistent, which satisfies every `sem` and `scope`.
Values lower_atomic(Site& site) {
  struct Kind {
    Combiner combiner;
    bool is_signed = true;
  };
  // Triton numbers them from 1.
  constexpr std::array<Kind, 10> kKinds{{{Combiner::kAnd},
                                         {Combiner::kOr},
                                         {Combiner::kXor},
                                         {Combiner::kAdd},
                                         {Combiner::kAdd},
                                         {Combiner::kMax},
                                         {Combiner::kMin},
                                         {Combiner::kMax, false},
                                         {Combiner::kMin, false},
                                         {Combiner::kOverwrite}}};
  const Kind kind =
      kKinds.at(static_cast<std::size_t>(site.operation.integer("atomic_rmw_op")) - 1);
  const ValueType& type = site.result_type();
  if (type.small && kind.combiner != Combiner::kOverwrite)
    refuse("it is not supported on ", type.spelling);
  const Access access(site.builder, site.value(0), optional_operand(site, 2), type.shape);
  const Tile old = site.builder.fresh(type.storage, access.extents());
  access.emit(Opcode::kAtomicTile, kind.is_signed ? old.type : lowering::as_unsigned(old.type), old,
              {access.fitted(lanes_of(site.builder, site.value(1))),
               integer(Type::kI64, static_cast<std::int64_t>(kind.combiner))});
  return site.result(old);
}

Values lower_swap(Site& site) {
  const Access access(site.builder, site.value(0), nullptr, site.result_type().shape);
  const Tile old = site.builder.fresh(site.result_type().storage, access.extents());
  access.emit(Opcode::kSwapTile, old.type, old,
              {access.fitted(lanes_of(site.builder, site.value(2))),
               access.fitted(lanes_of(site.builder, site.value(1)))});
  return site.result(old);
}

}  // namespace

void add_memory_rules(Rules& rules) {
  rules["tt.addptr"] = {
      [](Site& site) { return Values{advance(site.builder, site.value(0), site.value(1))}; }, true};
  rules["tt.load"] = {lower_load, true};
  rules["tt.store"] = {lower_store};
  rules["tt.atomic_rmw"] = {lower_atomic};
  rules["tt.atomic_cas"] = {lower_swap};
}

}  // namespace vaccel::isa::triton
