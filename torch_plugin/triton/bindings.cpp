// vaccel._triton: compiles and launches Triton kernels. It uses nothing of torch's, so it serves
// the built-in plugin and the vendor's alike.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "emulator/error.h"
#include "isa/binary.h"
#include "isa/semantics/number.h"
#include "isa/triton/lower.h"
#include "runtime/core/client.h"
#include "runtime/core/guarded.h"
#include "runtime/core/modules.h"

namespace vaccel::plugin {
namespace {

namespace py = pybind11;
using isa::Type;
using py::literals::operator""_a;

isa::triton::BufferNeeds chip_buffers() {
  const Chip& chip = runtime::machine().chip();
  return {chip.unified_buffer_bytes(), static_cast<std::size_t>(chip.l1_kib) << 10};
}

py::dict describe_chip() {
  const Chip& chip = runtime::machine().chip();
  const isa::triton::BufferNeeds buffers = chip_buffers();
  return py::dict(
      "name"_a = chip.name, "cube_cores"_a = chip.cube_cores, "vector_cores"_a = chip.vector_cores,
      "frequency_mhz"_a = chip.frequency_mhz, "memory_gb_per_s"_a = chip.memory_gb_per_s,
      "unified_buffer_bytes"_a = buffers.unified_buffer_bytes, "l1_bytes"_a = buffers.l1_bytes);
}

py::tuple lower(std::string_view ttir, bool double_buffers) {
  const isa::triton::Lowered lowered = isa::triton::lower(ttir, {double_buffers, chip_buffers()});
  const std::vector<std::byte> bytes =
      lowered.module ? isa::encode(*lowered.module) : std::vector<std::byte>();
  return py::make_tuple(py::bytes(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
                        py::dict("name"_a = lowered.name, "parameters"_a = lowered.parameters,
                                 "shared"_a = lowered.needs.unified_buffer_bytes,
                                 "l1_bytes"_a = lowered.needs.l1_bytes));
}

// Made once and never released, as a launch must be quick and may outlive the module's globals.
struct Names {
  static py::handle intern(const char* name) { return PyUnicode_InternFromString(name); }

  py::handle base = intern("base");
  py::handle data_ptr = intern("data_ptr");
  py::handle nbytes = intern("nbytes");
  py::handle untyped_storage = intern("untyped_storage");
};

py::object call_method(py::handle object, py::handle name) {
  PyObject* result = PyObject_CallMethodNoArgs(object.ptr(), name.ptr());
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

std::uint64_t low_bits(py::handle number) {
  const std::uint64_t bits = PyLong_AsUnsignedLongLongMask(number.ptr());
  if (PyErr_Occurred()) throw py::error_already_set();
  return bits;
}

// A pointer is an address, None, or anything with data_ptr(). Its bounds are those of its storage,
// or of that of the tensor which it wraps as `base`.
void add_pointer(std::vector<std::uint64_t>& words, py::handle pointer) {
  static const Names names;
  if (pointer.is_none() || PyLong_Check(pointer.ptr())) {
    words.insert(words.end(), {pointer.is_none() ? 0 : low_bits(pointer), 0, isa::kUnknownSize});
    return;
  }
  words.push_back(low_bits(call_method(pointer, names.data_ptr)));
  auto tensor = py::reinterpret_borrow<py::object>(pointer);
  if (!py::hasattr(tensor, names.untyped_storage))
    tensor = py::getattr(pointer, names.base, py::none());
  const py::object storage = py::hasattr(tensor, names.untyped_storage)
                                 ? call_method(tensor, names.untyped_storage)
                                 : py::none();
  // A bare pointer may pose as its own storage.
  if (!py::hasattr(storage, names.nbytes)) {
    words.insert(words.end(), {0, isa::kUnknownSize});
    return;
  }
  words.push_back(low_bits(call_method(storage, names.data_ptr)));
  words.push_back(low_bits(call_method(storage, names.nbytes)));
}

std::uint64_t float_bits(py::handle number, Type type) {
  const double value = py::float_(py::reinterpret_borrow<py::object>(number));
  return isa::visit_type<isa::type_sets::kFloats>(type, [&]<Type kType>() -> std::uint64_t {
    return isa::to_bits(isa::convert<isa::Host<kType>>(value));
  });
}

class Kernel {
 public:
  Kernel(const py::bytes& module, const std::vector<std::string>& parameters) {
    const std::string_view bytes = module;
    kernel_ = runtime::LoadedModule(std::as_bytes(std::span(bytes))).kernel(0);
    for (const std::string& name : parameters)
      types_.push_back(isa::find_type(name).value_or(Type::kNone));
  }

  void launch(std::int64_t x, std::int64_t y, std::int64_t z, std::uintptr_t stream,
              const py::tuple& arguments) const {
    const std::uint64_t programs = count_programs({x, y, z});
    if (arguments.size() != types_.size()) {
      throw py::type_error(
          concat("the kernel takes ", types_.size(), " values, not ", arguments.size()));
    }
    std::vector<std::uint64_t> words;
    words.reserve(3 + 3 * types_.size());
    for (const std::int64_t length : {x, y, z}) words.push_back(static_cast<std::uint64_t>(length));
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const py::handle argument = PyTuple_GET_ITEM(arguments.ptr(), i);
      if (types_[i] == Type::kNone) {
        add_pointer(words, argument);
      } else {
        words.push_back(isa::is_float(types_[i]) ? float_bits(argument, types_[i])
                                                 : low_bits(argument));
      }
    }
    if (programs == 0) return;

    const py::gil_scoped_release released;
    const auto blocks =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(programs, kernel_->core_count()));
    launch_kernel("triton", kernel_, blocks, std::as_bytes(std::span(words)),
                  *runtime::find_stream(std::bit_cast<aclrtStream>(stream)), programs);
  }

 private:
  static std::uint64_t count_programs(const std::array<std::int64_t, 3>& grid) {
    double programs = 1;
    for (const std::int64_t length : grid) {
      if (length < 0 || length > INT32_MAX) {
        throw py::value_error(
            concat("a grid's lengths must be from 0 to ", INT32_MAX, ", not ", length));
      }
      programs *= static_cast<double>(length);
    }
    if (programs > isa::kMaxPrograms) {
      throw py::value_error(concat("a grid may have at most ", isa::kMaxPrograms, " programs"));
    }
    return static_cast<std::uint64_t>(programs);
  }

  std::shared_ptr<const LoadedKernel> kernel_;
  std::vector<Type> types_;  // kNone for a pointer.
};

}  // namespace

PYBIND11_MODULE(_triton, module) {
  py::register_local_exception<isa::triton::CompileError>(module, "LoweringError");
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      PyErr_SetString(PyExc_RuntimeError, error.report().c_str());
    }
  });
  module.def("chip", &describe_chip);
  module.def("lower", &lower, "ttir"_a, "double_buffers"_a);
  py::class_<Kernel>(module, "Kernel", py::module_local())
      .def(py::init<const py::bytes&, const std::vector<std::string>&>())
      .def("launch", &Kernel::launch);
}

}  // namespace vaccel::plugin
