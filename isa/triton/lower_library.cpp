// Calls of libdevice.

#include "isa/triton/lowerer.h"

namespace vaccel::isa::triton {

void add_library_rules(Rules& rules) {
  rules["tt.extern_elementwise"] = {[](Site& site) -> Values {
                                      refuse("the function ", site.operation.text("symbol"),
                                             " is not supported");
                                    },
                                    true};
}

}  // namespace vaccel::isa::triton
