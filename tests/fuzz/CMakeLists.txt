# Each NAME_fuzz.cpp is a target of that name; see fuzz.h. Give one more sources or libraries at the
# end of this file, with target_sources or target_link_libraries.
option(VACCEL_FUZZ "Build the fuzz targets with libFuzzer and sanitizers; needs clang" OFF)

if(VACCEL_FUZZ)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  target_compile_options(vaccel_isa PUBLIC ${sanitizers} -g)
  # The sanitizers' own symbols come from the program.
  target_link_options(vaccel_isa PUBLIC ${sanitizers} PRIVATE LINKER:-z,undefs)
  add_library(fuzz_driver OBJECT seed_corpus.cpp)
  target_link_options(fuzz_driver INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzz_driver OBJECT replay.cpp)
  add_compile_options(-O0)
endif()

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_driver vaccel_isa)
  add_dependencies(fuzzers ${name})
  if(NOT VACCEL_FUZZ)
    add_test(NAME Fuzz.${name} COMMAND ${name})
  endif()
endforeach()

# The sources rather than their library, so that they get the sanitizers too.
get_target_property(rewrite_sources cc_rewrite SOURCES)
list(TRANSFORM rewrite_sources PREPEND ${PROJECT_SOURCE_DIR}/tools/cc/)
target_sources(rewrite_fuzz PRIVATE ${rewrite_sources})
target_link_libraries(rewrite_fuzz PRIVATE tools_headers)

target_link_libraries(ttir_fuzz PRIVATE isa_triton)
