include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/arithmetic_test.cpp$")
add_executable(isa_tests ${sources})
target_link_libraries(isa_tests PRIVATE vaccel_isa Boost::headers GTest::gtest_main)
gtest_discover_tests(isa_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
add_dependencies(isa_tests vaccel_jit)

# These spend their time in the library, and compile much faster unoptimised.
set_source_files_properties(binary_test.cpp system_test.cpp text_test.cpp tile_access_test.cpp
  tile_test.cpp verifier_test.cpp
  PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS VACCEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Apart, as its oracle links LLVM, and the others must load that as users do.
add_executable(arithmetic_tests arithmetic_test.cpp arithmetic_oracle.cpp)
target_link_libraries(arithmetic_tests PRIVATE vaccel_isa llvm::llvm GTest::gtest_main)
add_dependencies(arithmetic_tests vaccel_jit)
gtest_discover_tests(arithmetic_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
