// vaccel._C: what the Python side needs that torch.accelerator does not give.
// Loading the module registers the backend with torch.

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/device_lazy_init.h>
#include <torch/csrc/utils/pybind.h>

#include <bit>

#include "emulator/machine.h"
#include "runtime/core/client.h"
#include "torch_plugin/aclnn_binding.h"
#include "torch_plugin/aten/format_cast.h"
#include "torch_plugin/device/check.h"
#include "torch_plugin/device/generator.h"
#include "torch_plugin/device/streams.h"
#include "torch_plugin/memory/allocator.h"
#include "torch_plugin/memory/storage.h"

namespace vaccel::plugin {
namespace {

at::Tensor cast_to(const at::Tensor& tensor, std::int64_t format) {
  return format_cast(tensor, checked([&] { return to_format(format); }));
}

int format_number(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.device().type() == kNpu,
              "only a tensor on the device has a format; this one is on ", tensor.device());
  return static_cast<int>(format_of(tensor));
}

double elapsed_time(std::uintptr_t start, std::uintptr_t end) {
  return c10::impl::getDeviceGuardImpl(kNpu)->elapsedTime(std::bit_cast<void*>(start),
                                                          std::bit_cast<void*>(end), -1);
}

py::dict chip_properties() {
  using py::literals::operator""_a;
  const Chip& chip = Machine::instance().chip();
  return py::dict("name"_a = chip.name, "total_memory"_a = chip.capacity_bytes(),
                  "cube_core_num"_a = chip.cube_cores, "vector_core_num"_a = chip.vector_cores,
                  "L2_cache_size"_a = chip.l2_bytes());
}

}  // namespace

PYBIND11_MODULE(_C, module) {
  runtime::set_default_device(0);

  module.def("aclnn", torch::wrap_pybind_function(&call_aclnn));
  module.def("device_count", &device_count);
  module.def("current_device", torch::wrap_pybind_function(&current_device));
  module.def(
      "raw_stream", torch::wrap_pybind_function([](c10::DeviceIndex device) {
        return std::bit_cast<std::uintptr_t>(handle_of(current_stream(resolve_device(device))));
      }));
  module.def("chip_properties", &chip_properties);
  module.def("default_generator", torch::wrap_pybind_function([](c10::DeviceIndex device) {
               return default_generator(device);
             }));
  module.def("elapsed_time", torch::wrap_pybind_function(&elapsed_time));
  module.def("set_memory_limit", torch::wrap_pybind_function(&set_memory_limit));
  module.def("format_cast", torch::wrap_pybind_function_no_gil(&cast_to));
  module.def("format_of", torch::wrap_pybind_function(&format_number));
  module.def("watch_for_fork", [] { torch::utils::register_fork_handler_for_device_init(kNpu); });
  module.def("is_in_bad_fork", [] { return torch::utils::is_device_in_bad_fork(kNpu); });
}

}  // namespace vaccel::plugin
