add_library(isa_builder STATIC builder.cpp)
target_link_libraries(isa_builder PUBLIC vaccel_isa)

add_library(isa_lowering STATIC
  expand_intrinsics.cpp
  lower.cpp
  private_memory.cpp
  translate_arithmetic.cpp
  translate_calls.cpp
  translator.cpp)
target_link_libraries(isa_lowering PUBLIC isa_builder llvm::llvm)
