// Fills large tensors with random floats, eight at a time.
//
// Torch's CPU kernels draw one number after another, which takes seconds for a model's weights or
// a key-value cache.
#pragma once

#include <ATen/core/function_schema.h>

#include <string_view>

#include "runtime/ops/values.h"

namespace vaccel::ops {

// For aten::normal_ and aten::uniform_, a kernel that leaves only small tensors, those with gaps
// and other types to `kernel`. For any other operator, `kernel` itself.
Kernel with_random_fill(std::string_view name, Kernel kernel);

}  // namespace vaccel::ops
