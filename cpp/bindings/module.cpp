#include <pybind11/pybind11.h>

#include "omicsieve/runtime.hpp"

namespace omicsieve::bindings {
void bind_cells(pybind11::module_& module);
}

PYBIND11_MODULE(_native, module) {
  module.def("version", &omicsieve::version);
  module.def("instruction_set", &omicsieve::instruction_set);
  module.def("available_threads", &omicsieve::available_threads);
  module.def("available_memory", &omicsieve::available_memory);
  omicsieve::bindings::bind_cells(module);
}
