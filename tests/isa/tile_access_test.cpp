// Loads, stores and atomics of tiles, against a loop that takes one lane at a time.

#include <map>
#include <set>

#include "tile_support.h"

namespace vaccel::isa {
namespace {

constexpr Type kI32 = Type::kI32, kI64 = Type::kI64;
constexpr int kRounds = 300;

struct Access {
  Type type = kI32;
  Type source = kI32;
  std::uint64_t rows = 1, width = 1, scale = 1, step = 0, tensor = 0;
  Words base{0}, row{0}, column{0}, row_mask{1}, mask{1};

  std::size_t lanes() const { return rows * width; }

  bool is_active(std::size_t lane) const {
    return row_mask[lane / width % row_mask.size()] != 0 && mask[lane % mask.size()] != 0;
  }

  std::uint64_t address(std::size_t lane) const {
    const std::size_t r = lane / width;
    const std::uint64_t offset =
        row[r % row.size()] + column[lane % column.size()] + step * (lane % width);
    return base[r % base.size()] +
           scale * static_cast<std::uint64_t>(sign_extended(offset, source));
  }

  std::vector<Words> operands(const Words& first, const std::vector<Words>& last) const {
    std::vector<Words> all{first,  {tensor}, base,    {scale},  row,
                           column, {step},   {width}, row_mask, mask};
    all.insert(all.end(), last.begin(), last.end());
    return all;
  }
};

class TileAccess : public TileTest {
 protected:
  void SetUp() override {
    for (std::byte& byte : lone_->global) byte = static_cast<std::byte>(random_());
  }

  // All set, a range, or with holes.
  Words draw_mask(std::size_t lanes) {
    Words mask = any_bits(Type::kI1, lanes);
    const std::uint64_t kind = below(8), begin = below(2) * below(lanes), end = 1 + below(lanes);
    for (std::size_t lane = 0; lane < lanes && kind != 0; ++lane)
      mask[lane] = kind > 2 || (begin <= lane && lane < end);
    return mask;
  }

  // Its active lanes lie in global memory.
  Access draw(TypeSet types) {
    Access made{type_in(types), one_of({kI32, kI32, kI64}), one_of<std::uint64_t>({1, 2, 5, 8, 19}),
                one_of<std::uint64_t>({1, 2, 8, 13, 70, 140})};
    const std::uint64_t element = bytes_of(made.type), kBack = ~std::uint64_t{0};
    made.scale = one_of<std::uint64_t>({1, element});
    const std::uint64_t unit = element / made.scale;
    const bool is_transposed = below(4) == 0;
    const std::uint64_t down =
        is_transposed ? 1 : one_of<std::uint64_t>({0, made.width, 150, kBack});
    const std::uint64_t across =
        is_transposed ? made.rows + below(2) : one_of<std::uint64_t>({1, 1, 1, 1, 0, 2, kBack});
    // Near the largest i32, some of the offsets wrap.
    const std::uint64_t shift = below(3) == 0 ? (1U << 31) - unit * below(made.width + 8) : 0;

    const bool rows_are_in_base = below(2) == 0;
    made.base.assign(rows_are_in_base || below(4) == 0 ? made.rows : 1,
                     lone_->address_of(kGlobalBytes / 8) - made.scale * shift);
    made.row.assign(!rows_are_in_base || below(4) == 0 ? made.rows : 1, shift);
    for (std::size_t r = 0; r < made.rows; ++r)
      (rows_are_in_base ? made.base[r] : made.row[r]) +=
          r * down * (rows_are_in_base ? element : unit);

    made.column.assign(one_of<std::size_t>({1, made.width, made.lanes()}), unit * below(3));
    made.step = unit * (made.column.size() == 1 ? across : below(3));
    const bool has_strays = below(4) == 0;
    for (std::size_t lane = 1; lane < made.column.size(); ++lane) {
      made.column[lane] += lane % made.width * (across * unit - made.step);
      if (has_strays && below(40) == 0) made.column[lane] += unit * below(9);
    }
    made.row_mask = draw_mask(one_of<std::size_t>({1, made.rows}));
    made.mask = draw_mask(one_of<std::size_t>({1, made.width, made.lanes()}));
    mask_what_is_outside(made);
    return made;
  }

  // Where it can, it keeps the mask the same for all rows.
  void mask_what_is_outside(Access& access) {
    const std::size_t lanes = std::max<std::size_t>(access.mask.size(), access.width);
    for (std::size_t lane = 0; lane < access.lanes(); ++lane) {
      if (!access.is_active(lane) || access.address(lane) - lone_->address_of(0) < kGlobalBytes)
        continue;
      access.mask.resize(lanes, access.mask[0]);
      access.mask[lane % lanes] = 0;
    }
  }

  std::uint64_t element_at(std::uint64_t address, Type type) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &lone_->global.at(address - lone_->address_of(0)), bytes_of(type));
    return bits;
  }

  // Lanes that share an address get one value, so that their order does not matter.
  Words values_for(const Access& access) {
    std::map<std::uint64_t, std::uint64_t> by_address;
    Words values = any_bits(access.type, access.lanes());
    for (std::size_t lane = 0; lane < values.size(); ++lane)
      values[lane] = by_address.emplace(access.address(lane), values[lane]).first->second;
    return values;
  }

  // Runs an instruction that leaves `update(lane, old)` at the address of each active lane.
  void expect_update(Opcode opcode, const Access& access, const std::vector<Words>& operands,
                     const std::function<std::uint64_t(std::size_t, std::uint64_t)>& update) {
    std::vector<std::byte> memory = lone_->global;
    // Lanes that share an address may see its values in any order.
    std::multiset<std::pair<std::uint64_t, std::uint64_t>> wanted, seen;
    const auto key_of = [&](std::size_t lane) {
      return access.is_active(lane) ? access.address(lane) : 0;
    };
    for (std::size_t lane = 0; lane < access.lanes(); ++lane) {
      const std::uint64_t old = access.is_active(lane) ? element_at(key_of(lane), access.type) : 0;
      wanted.emplace(key_of(lane), old);
      if (!access.is_active(lane)) continue;
      const std::uint64_t bits = update(lane, old);
      std::memcpy(&lone_->global[key_of(lane) - lone_->address_of(0)], &bits,
                  bytes_of(access.type));
    }
    std::swap_ranges(memory.begin(), memory.end(), lone_->global.begin());

    const Words result = run(opcode, access.type, operands, access.source);
    ASSERT_TRUE(lone_->global == memory);
    if (opcode == Opcode::kStoreTile) return;
    for (std::size_t lane = 0; lane < result.size(); ++lane)
      seen.emplace(key_of(lane), result[lane]);
    ASSERT_TRUE(seen == wanted);
  }

  // Two rows of eight i32, one after the other.
  Access plain(std::size_t offset) const {
    Access access{kI32, kI32, 2, 8, 4, 1};
    access.base = {lone_->address_of(offset)};
    access.row = {0, 8};
    return access;
  }

  Words load(const Access& access, const Words& other = {0}) {
    return run(Opcode::kLoadTile, access.type,
               access.operands(any_bits(access.type, access.lanes()), {other}), access.source);
  }

  void expect_refused(std::string_view words, const Access& access) {
    const Words lanes(access.lanes());
    expect_trap(words, Opcode::kLoadTile, kI32, access.operands(lanes, {{0}}), kI32);
    expect_trap(words, Opcode::kStoreTile, kI32, access.operands(lanes, {}), kI32);
    expect_trap(words, Opcode::kAtomicTile, kI32, access.operands(lanes, {{0}, {0}}), kI32);
    expect_trap(words, Opcode::kSwapTile, kI32, access.operands(lanes, {{0}, {0}}), kI32);
  }
};

TEST_F(TileAccess, LoadsReadEachActiveLane) {
  std::size_t active = 0, lanes = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Access access = draw(type_sets::kSignless);
    const Words other = any_bits(access.type, one_of<std::size_t>({1, access.lanes()}));
    Words expected;
    for (std::size_t lane = 0; lane < access.lanes(); ++lane, ++lanes) {
      active += access.is_active(lane) ? 1 : 0;
      expected.push_back(access.is_active(lane) ? element_at(access.address(lane), access.type)
                                                : other[lane % other.size()]);
    }
    ASSERT_EQ(load(access, other), expected) << round;
  }
  EXPECT_GT(active, lanes / 4);  // Otherwise the generator has stopped testing much.
}

TEST_F(TileAccess, StoresWriteOnlyActiveLanes) {
  for (int round = 0; round < kRounds / 2; ++round) {
    const Access access = draw(type_sets::kSignless);
    const Words values = values_for(access);
    ASSERT_NO_FATAL_FAILURE(
        expect_update(Opcode::kStoreTile, access, access.operands(values, {}),
                      [&](std::size_t lane, std::uint64_t /*old*/) { return values[lane]; }))
        << round;
  }
}

TEST_F(TileAccess, AtomicsCombineEveryActiveLane) {
  for (int round = 0; round < kRounds / 2; ++round) {
    const Access access = draw(type_sets::kIntegers);
    const Words values = values_for(access);
    const std::uint64_t mode = below(7);
    ASSERT_NO_FATAL_FAILURE(expect_update(Opcode::kAtomicTile, access,
                                          access.operands(values, {values, {mode}}),
                                          [&](std::size_t lane, std::uint64_t old) {
                                            return combined(mode, old, values[lane], access.type);
                                          }))
        << round;
  }
}

TEST_F(TileAccess, AtomicsCombineFloats) {
  for (const Type type : types_in(type_sets::kFloats)) {
    Access access{type, kI32, 1, 3};
    access.base = {lone_->address_of(0)};
    const Words values{bits_for(2, type), bits_for(-5, type), bits_for(7, type)};
    std::ranges::fill(lone_->global, std::byte{});
    for (const auto& [mode, result] : {std::pair{0U, 4}, {1U, 7}, {2U, -5}}) {
      run(Opcode::kAtomicTile, type, access.operands(values, {values, {mode}}), kI32);
      EXPECT_EQ(element_at(access.base[0], type), bits_for(result, type));
    }
    expect_trap("no operation 5", Opcode::kAtomicTile, type, access.operands(values, {values, {5}}),
                kI32);
  }
}

TEST_F(TileAccess, SwapsWriteWhereTheBitsMatch) {
  for (int round = 0; round < kRounds / 6; ++round) {
    const Access access = draw(type_sets::kSignless);
    const Words values = values_for(access);
    Words expected = values_for(access);
    for (std::size_t lane = 0; lane < expected.size(); ++lane) {
      if (access.is_active(lane) && expected[lane] % 2 == 0)
        expected[lane] = element_at(access.address(lane), access.type);
    }
    ASSERT_NO_FATAL_FAILURE(expect_update(Opcode::kSwapTile, access,
                                          access.operands(values, {values, expected}),
                                          [&](std::size_t lane, std::uint64_t old) {
                                            return old == expected[lane] ? values[lane] : old;
                                          }))
        << round;
  }
}

TEST_F(TileAccess, OffsetsThatWrapAreNotOneRun) {
  for (const bool is_transposed : {false, true}) {
    Access access = plain(0);
    const std::uint64_t first = (1U << 31) - (is_transposed ? 15 : 12);
    access.base[0] -= 4 * first;
    access.row = {first, first + (is_transposed ? 1 : 8)};
    access.step = is_transposed ? 2 : 1;
    expect_refused("out of range", access);
  }
}

TEST_F(TileAccess, AccessesAreHeldToTheirTensor) {
  prologue_.data = {std::byte{'x'}, std::byte{}};
  prologue_.private_bytes = 2;
  prologue_.emit(find_instruction("tensor")->opcode, Type::kNone,
                 {prologue_.declare(kI64), immediate(lone_->address_of(64)), immediate(64),
                  immediate(kPrivateBase)});
  const auto held = [&](std::size_t offset) {
    Access access = plain(offset);
    access.tensor = 1;
    return access;
  };
  EXPECT_EQ(load(held(64)), load(plain(64)));
  expect_refused("element 16 of the storage of x, which has 16 elements of 4 bytes", held(68));
  expect_refused("element -1 of the storage of x", held(60));
  expect_trap("lane 13 reads", Opcode::kLoadTile, kI32, held(76).operands(Words(16), {{0}}), kI32);
  lone_->core.checks = false;
  EXPECT_EQ(load(held(68)), load(plain(68)));
}

TEST_F(TileAccess, OperandsThatDoNotFitTrap) {
  const auto changed = [&](const std::function<void(Access&)>& change) {
    Access access = plain(0);
    change(access);
    return access;
  };
  expect_refused("out of range", plain(kGlobalBytes - 60));
  expect_refused("align", plain(2));
  expect_refused("no tensor 1", changed([](Access& access) { access.tensor = 1; }));
  expect_refused("the scale must be", changed([](Access& access) { access.scale = 9; }));
  expect_refused("base has 3 lanes", changed([](Access& access) { access.base.resize(3); }));
  expect_refused("row has 8 lanes", changed([](Access& access) { access.row.resize(8); }));
  expect_refused("column has 2 lanes", changed([](Access& access) { access.column.resize(2); }));
  expect_refused("row_mask has 16", changed([](Access& access) { access.row_mask.resize(16); }));
  expect_refused("mask has 4 lanes", changed([](Access& access) { access.mask.resize(4); }));
  expect_trap("width, 8, does not divide 12", Opcode::kStoreTile, kI32,
              plain(0).operands(Words(12), {}), kI32);
  expect_trap("other has 8 lanes", Opcode::kLoadTile, kI32,
              plain(0).operands(Words(16), {Words(8)}), kI32);
}

TEST_F(TileAccess, TransfersAreChargedInWholeBlocks) {
  Access access = plain(0);
  load(access);
  EXPECT_EQ(charged(Cost::kTransfer), 64);
  access.step = 16;
  load(access);
  EXPECT_EQ(charged(Cost::kTransfer), 16 * 32);
  access.row_mask = {0};
  load(access);
  EXPECT_EQ(charged(Cost::kTransfer), 0);
}

}  // namespace
}  // namespace vaccel::isa
