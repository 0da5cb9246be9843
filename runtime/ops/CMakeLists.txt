# A library of its own, so that libascendcl does not load libtorch.
vaccel_shared_library(vaccel_ops EXPORTS "${VACCEL_PRIVATE_EXPORTS}" SOURCES
  cost.cpp
  operator.cpp
  random_fill.cpp
  traits.cpp
  widening.cpp)
target_link_libraries(vaccel_ops PUBLIC vaccel_core torch::cpu)
set_property(TARGET vaccel_ops APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../../torch/lib")
set_source_files_properties(random_fill.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma"
                            COMPILE_DEFINITIONS CPU_CAPABILITY_AVX2)
