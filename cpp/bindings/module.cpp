#include <pybind11/pybind11.h>

#include "omicsieve/runtime.hpp"

PYBIND11_MODULE(_native, module) {
  module.def("version", &omicsieve::version);
  module.def("instruction_set", &omicsieve::instruction_set);
  module.def("available_threads", &omicsieve::available_threads);
  module.def("available_memory", &omicsieve::available_memory);
}
