// Turns a Triton kernel into a module.
#pragma once

#include "isa/module.h"
#include "isa/triton/ir.h"

namespace vaccel::isa::triton {

// A launch's arguments are 8-byte words: the grid's three lengths, then for each parameter its
// value in the low bytes. A pointer is followed by the start and the size of its tensor's storage;
// the size may be kUnknownSize. The blocks, however many, share the grid's programs.

struct BufferNeeds {
  std::size_t unified_buffer_bytes = 0;
  std::size_t l1_bytes = 0;
};

struct Options {
  // Whether a loop's loads may overlap the round before. It changes only the modelled time.
  bool double_buffers = true;
  // A kernel that needs more gets no module.
  BufferNeeds available;
};

struct Lowered {
  std::string name;
  // For each, "pointer" or the name of a type.
  std::vector<std::string_view> parameters;
  BufferNeeds needs;
  std::optional<Module> module;  // Verified, with one kernel.
};

// `ttir` is in MLIR's generic form, without block pointers or tensor descriptors.
// Throws CompileError, whose message names the operation and the Python line.
Lowered lower(std::string_view ttir, const Options& options);

}  // namespace vaccel::isa::triton
