vaccel_layer(isa)

file(GLOB semantics CONFIGURE_DEPENDS semantics/*.cpp)
vaccel_shared_library(vaccel_isa EXPORTS "${VACCEL_PRIVATE_EXPORTS}" SOURCES
  binary.cpp
  core.cpp
  engine/arithmetic_code.cpp
  engine/decoder.cpp
  engine/jit.cpp
  engine/layout.cpp
  engine/math_code.cpp
  engine/pipe_semantics.cpp
  engine/program.cpp
  manual.cpp
  table.cpp
  text/assembler.cpp
  text/disassembler.cpp
  text/literal.cpp
  text/scanner.cpp
  verifier.cpp
  ${semantics})
target_link_libraries(vaccel_isa PUBLIC isa_headers PRIVATE Boost::headers mvec ${CMAKE_DL_LIBS})
set_target_properties(vaccel_isa PROPERTIES BUILD_RPATH "$ORIGIN")

# Semantics need AVX2, FMA and F16C, and must round exactly as written.
set(VACCEL_SEMANTICS_FLAGS -march=x86-64-v3 -ffp-contract=off -fno-math-errno -fno-trapping-math)
set_source_files_properties(engine/arithmetic_code.cpp engine/decoder.cpp engine/math_code.cpp
  ${semantics}
  PROPERTIES COMPILE_OPTIONS "${VACCEL_SEMANTICS_FLAGS};-O3")

add_subdirectory(jit)
add_subdirectory(lowering)
add_subdirectory(triton)
