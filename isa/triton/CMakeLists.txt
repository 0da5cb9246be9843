file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(isa_triton STATIC ${sources})
target_link_libraries(isa_triton PUBLIC isa_builder)
