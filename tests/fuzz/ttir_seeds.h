// Kernels in MLIR's generic form that between them reach most rules of isa/triton/. The parser
// skips the types of operands, so they are left out.
#pragma once

#include <string_view>

inline constexpr std::string_view kTtirHead = R"(#a = loc("k.py":3:1)
"builtin.module"() ({
"tt.func"() <{sym_name = "k", sym_visibility = "public"}> ({
^b(%p: !tt.ptr<f32> loc("p"(#a)), %n: i32):
%r = "tt.make_range"() <{start = 0 : i32}> : () -> tensor<8xi32>
%s = "tt.splat"(%p) : () -> tensor<8x!tt.ptr<f32>>
%q = "tt.addptr"(%s, %r) : () -> tensor<8x!tt.ptr<f32>>
%x = "tt.load"(%q) : () -> tensor<8xf32> loc(callsite(#a at fused[#a]))
)";

// Each uses the values above.
inline constexpr std::string_view kTtirBodies[] = {
    R"(%a = "tt.splat"(%n) : () -> tensor<8xi32>
%m = "arith.cmpi"(%r, %a) <{predicate = 2 : i64}> : () -> tensor<8xi1>
%b = "tt.expand_dims"(%r) <{axis = 1 : i32}> : () -> tensor<8x1xi32>
%c = "tt.expand_dims"(%q) <{axis = 0 : i32}> : () -> tensor<1x8x!tt.ptr<f32>>
%d = "tt.addptr"(%c, %b) : () -> tensor<8x8x!tt.ptr<f32>>
%e = "tt.expand_dims"(%m) <{axis = 0 : i32}> : () -> tensor<1x8xi1>
%f = "tt.trans"(%e) <{order = array<i32: 1, 0>}> : () -> tensor<8x1xi1>
%g = "arith.andi"(%e, %f) : () -> tensor<8x8xi1>
%h = "tt.load"(%d, %g) : () -> tensor<8x8xf32>
%i = "tt.dot"(%h, %h, %h) : () -> tensor<8x8xf32>
"tt.store"(%d, %i, %g) : () -> ())",

    R"(%a = "arith.muli"(%r, %n) : () -> tensor<8xi32>
%b = "arith.subi"(%a, %r) : () -> tensor<8xi32>
%c = "arith.extsi"(%b) : () -> tensor<8xi64>
%d = "tt.addptr"(%q, %c) : () -> tensor<8x!tt.ptr<f32>>
%e = "tt.atomic_rmw"(%d, %x) <{atomic_rmw_op = 5 : i32}> : () -> tensor<8xf32>
%f = "tt.ptr_to_int"(%d) : () -> tensor<8xi64>
%g = "tt.int_to_ptr"(%f) : () -> tensor<8x!tt.ptr<f16>>
%h = "tt.bitcast"(%g) : () -> tensor<8x!tt.ptr<i32>>
%i = "tt.atomic_cas"(%h, %a, %b) : () -> tensor<8xi32>)",

    R"(%a = "arith.ceildivsi"(%r, %n) : () -> tensor<8xi32>
%b = "arith.shrsi"(%a, %n) : () -> tensor<8xi32>
%c:2 = "arith.mului_extended"(%b, %r) : () -> (tensor<8xi32>, tensor<8xi32>)
%d = "arith.shli"(%c#0, %c#1) : () -> tensor<8xi32>
%e = "arith.trunci"(%d) : () -> tensor<8xi1>
%f = "arith.maxui"(%e, %e) : () -> tensor<8xi1>
%g = "arith.uitofp"(%f) : () -> tensor<8xbf16>
%h = "arith.fptosi"(%g) : () -> tensor<8xi8>
%i = "math.absi"(%h) : () -> tensor<8xi8>
"tt.print"(%i, %x, %q) <{hex = false, isSigned = array<i32: 1, 0, 0>, prefix = " \22a\n"}> : () -> ())",

    R"(%a = "arith.constant"() <{value = dense<1.5e+00> : tensor<8xf16>}> : () -> tensor<8xf16>
%b = "tt.fp_to_fp"(%x) <{rounding = 0 : i32}> : () -> tensor<8xf8E4M3FNUZ>
%c = "math.absf"(%b) : () -> tensor<8xf8E4M3FNUZ>
%d = "tt.fp_to_fp"(%c) : () -> tensor<8xf16>
%e = "tt.clampf"(%d, %a, %a) <{propagateNan = 65535 : i32}> : () -> tensor<8xf16>
%f = "math.exp"(%e) : () -> tensor<8xf16>
%g = "math.rsqrt"(%f) : () -> tensor<8xf16>
%h = "arith.cmpf"(%g, %a) <{predicate = 9 : i64}> : () -> tensor<8xi1>
%i = "arith.select"(%h, %q, %s) : () -> tensor<8x!tt.ptr<f32>>
"tt.store"(%i, %x) : () -> ()
"tt.assert"(%h) <{message = "m"}> : () -> ())",

    R"(%a = "tt.join"(%x, %x) : () -> tensor<8x2xf32>
%b:2 = "tt.split"(%a) : () -> (tensor<8xf32>, tensor<8xf32>)
%c = "tt.cat"(%b#0, %b#1) : () -> tensor<16xf32>
%d = "tt.gather"(%c, %r) <{axis = 0 : i32}> : () -> tensor<8xf32>
%e = "tt.reshape"(%d) : () -> tensor<2x1x4xf32>
%f = "tt.broadcast"(%e) : () -> tensor<2x2x4xf32>
%g = "tt.histogram"(%r) : () -> tensor<4xi32>
"tt.print"(%f, %g) <{hex = true, isSigned = array<i32: 0, 1>, prefix = ""}> : () -> ())",

    R"(%a = "arith.trunci"(%r) : () -> tensor<8xi8>
%b = "tt.reshape"(%a) : () -> tensor<2x4xi8>
%c = "tt.reshape"(%a) : () -> tensor<8x1xi8>
%d = "tt.reshape"(%a) : () -> tensor<2x4xi8>
%e = "ub.poison"() : () -> tensor<2x1xf32>
%f = "tt.dot_scaled"(%b, %c, %e, %d) <{a_elem_type = 4 : i32, b_elem_type = 1 : i32,
  lhs_k_pack = true, operandSegmentSizes = array<i32: 1, 1, 1, 1, 0>}> : () -> tensor<2x1xf32>
"tt.store"(%p, %f) : () -> ())",

    R"(%a = "tt.extern_elementwise"(%x, %x) <{symbol = "__nv_powf"}> : () -> tensor<8xf32>
%b = "tt.extern_elementwise"(%r) <{symbol = "__nv_brev"}> : () -> tensor<8xi32>
%c = "arith.constant"() <{value = 1 : i64}> : () -> i64
%d = "tt.call"(%a, %c, %c) <{callee = @vaccel.extract_slice$0}> : () -> tensor<4xf32>
%e = "tt.call"(%x, %d, %c, %c) <{callee = @vaccel.insert_slice}> : () -> tensor<8xf32>
"tt.store"(%q, %e) : () -> ()
"tt.store"(%q, %b) : () -> ())",

    R"(%a = "tt.reduce"(%x) <{axis = 0 : i32}> ({
^b(%u: f32, %v: f32):
%w = "arith.maxnumf"(%u, %v) : () -> f32
"tt.reduce.return"(%w) : () -> ()
}) : () -> f32
"tt.store"(%p, %a) : () -> ()
%b = "tt.scan"(%r) <{axis = 0 : i32, reverse = true}> ({
^b(%u: i32, %v: i32):
%w = "arith.addi"(%u, %v) : () -> i32
"tt.scan.return"(%w) : () -> ()
}) : () -> tensor<8xi32>
"tt.store"(%q, %b) : () -> ())",

    R"(%a:2 = "tt.reduce"(%x, %r) <{axis = 0 : i32}> ({
^b(%t: f32, %u: i32, %v: f32, %w: i32):
%y = "arith.minimumf"(%t, %v) : () -> f32
"tt.reduce.return"(%y, %w) : () -> ()
}) : () -> (f32, i32)
"tt.store"(%p, %a#0) : () -> ()
%b = "tt.scan"(%r) <{axis = 0 : i32, reverse = false}> ({
^b(%u: i32, %v: i32):
%w = "tt.call"(%u, %v) <{callee = @f}> : () -> i32
"tt.scan.return"(%w) : () -> ()
}) : () -> tensor<8xi32>
"tt.store"(%q, %b) : () -> ())",

    R"(%a:2 = "tt.map_elementwise"(%x) <{pack = 2 : i32}> ({
^b(%u: f32, %v: f32):
%w = "arith.remf"(%u, %v) : () -> f32
"tt.map_elementwise.return"(%w, %u, %n, %n) : () -> ()
}) : () -> (tensor<8xf32>, tensor<8xi32>)
"tt.store"(%q, %a#0) : () -> ())",

    R"(%a = "tt.get_program_id"() <{axis = 0 : i32}> : () -> i32
%b = "arith.constant"() <{value = 0x1 : i32}> : () -> i32
%c:3 = "scf.for"(%a, %n, %b, %q, %s, %x) ({
^b(%i: i32, %t: tensor<8x!tt.ptr<f32>>, %u: tensor<8x!tt.ptr<f32>>, %v: tensor<8xf32>):
%w = "tt.addptr"(%t, %n) : () -> tensor<8x!tt.ptr<f32>>
%y = "tt.load"(%u) : () -> tensor<8xf32>
%z = "math.fma"(%v, %y, %x) : () -> tensor<8xf32>
"scf.yield"(%w, %t, %z) : () -> ()
}) : () -> (tensor<8x!tt.ptr<f32>>, tensor<8x!tt.ptr<f32>>, tensor<8xf32>)
"tt.store"(%c#0, %c#2) : () -> ())",

    R"(%a = "scf.while"(%n, %x) ({
^b(%i: i32, %u: tensor<8xf32>):
%c = "arith.cmpi"(%i, %n) <{predicate = 9 : i64}> : () -> i1
%d = "scf.if"(%c) ({
"scf.yield"(%u) : () -> ()
}, {
"ttg.barrier"() : () -> ()
"scf.yield"(%x) : () -> ()
}) : () -> tensor<8xf32>
"scf.condition"(%c, %d) : () -> ()
}, {
^b(%u: tensor<8xf32>):
%v = "tt.get_num_programs"() <{axis = 1 : i32}> : () -> i32
"scf.yield"(%v, %u) : () -> ()
}) : () -> tensor<8xf32>
"tt.store"(%q, %a) : () -> ())",
};

inline constexpr std::string_view kTtirTail = R"(
"tt.return"() : () -> ()
}) : () -> ()
"tt.func"() <{sym_name = "f", sym_visibility = "private"}> ({
^b(%a: i32, %b: i32):
%c = "arith.cmpi"(%a, %b) <{predicate = 0 : i64}> : () -> i1
"cf.cond_br"(%c, %a)[^d, ^c] : () -> ()
^c:  // pred: ^b
"cf.br"(%b)[^d] : () -> ()
^d(%e: i32):
"tt.return"(%e) : () -> ()
}) {noinline} : () -> ()
}) : () -> ()
)";

// What else a mutation may put in.
inline constexpr std::string_view kTtirOtherWords =
    "3 7 31 1048576 4294967296 9223372036854775807 18446744073709551615 i1 i8 i16 i64 f16 f64 "
    "f8E5M2 index !tt.ptr<i1> !tt.ptr<!tt.ptr<i8>> tensor<1xi32> tensor<1x1xf32> tensor<3xi32> "
    "tensor<8xf64> tensor<1048576xi8> tensor<1024x1024xi1> tensor<1x1048576x1xi32> @k tt.unsplat "
    "arith.divui arith.remsi arith.floordivsi arith.xori arith.shrui arith.extui arith.truncf "
    "arith.bitcast arith.negf arith.addf arith.sitofp arith.mulsi_extended tt.mulhiui "
    "__nv_nextafter __nv_clzll __nv_byte_perm __nv_int_as_float __nv_hiloint2double __nv_tanh";
