#include <pybind11/pybind11.h>

namespace omicsieve::bindings {

void bind_kernels(pybind11::module_& module);
void bind_scan(pybind11::module_& module);
void bind_kernel_test(pybind11::module_& module);

}  // namespace omicsieve::bindings

PYBIND11_MODULE(_native, module) {
  using namespace omicsieve::bindings;
  bind_kernels(module);
  bind_kernel_test(module);
  bind_scan(module);
}
