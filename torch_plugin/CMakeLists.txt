vaccel_layer(torch_plugin runtime)

Python_add_library(_C MODULE WITH_SOABI
  aclnn_binding.cpp
  aten/autocast.cpp
  aten/copy.cpp
  aten/format_cast.cpp
  aten/fused_cells.cpp
  aten/host_views.cpp
  aten/metadata.cpp
  aten/registration.cpp
  aten/route.cpp
  aten/sparse.cpp
  aten/stubs.cpp
  bindings.cpp
  device/generator.cpp
  device/guard.cpp
  device/hooks.cpp
  device/profiler.cpp
  device/streams.cpp
  memory/allocator.cpp
  memory/block_cache.cpp
  memory/pinned_allocator.cpp
  memory/storage.cpp)
target_link_libraries(_C PRIVATE torch_plugin_headers ascendcl vaccel_aclnn torch::python)

# Of torch it takes only the headers of pybind11.
Python_add_library(_triton MODULE WITH_SOABI triton/bindings.cpp)
target_include_directories(_triton SYSTEM PRIVATE ${TORCH_ROOT}/include)
target_link_libraries(_triton PRIVATE torch_plugin_headers isa_triton vaccel_core)
target_link_options(_triton PRIVATE LINKER:--exclude-libs,ALL)

set_target_properties(_C _triton PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/vaccel
  INSTALL_RPATH "$ORIGIN/home/lib64;$ORIGIN/../torch/lib")
install(TARGETS _C _triton LIBRARY DESTINATION vaccel)
install(FILES python/vaccel.pth DESTINATION .)

# Extensions look for headers and libtorch_npu beside the `torch_npu` package, and expect AscendCL
# to come with both. The headers need no code of their own, so the library is a linker script.
set(stand_in vaccel/stand_ins/torch_npu)
file(CONFIGURE OUTPUT libtorch_npu.so
     CONTENT "INPUT(../../../../${VACCEL_HOME}/lib64/libascendcl.so)\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libtorch_npu.so DESTINATION ${stand_in}/lib)
install(DIRECTORY include/torch_npu ../runtime/include/acl DESTINATION ${stand_in}/include)
