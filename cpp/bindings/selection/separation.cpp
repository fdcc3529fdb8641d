#include "omicsieve/separation.hpp"

#include "convert.hpp"

namespace omicsieve::bindings {

void bind_separation(py::module_& module) {
  py::enum_<SeparationMethod>(module, "SeparationMethod")
      .value("maxent", SeparationMethod::max_entropy)
      .value("mvr", SeparationMethod::mvr)
      .value("sdp", SeparationMethod::sdp)
      .value("equi", SeparationMethod::equicorrelated);

  py::class_<SeparationOptions>(module, "SeparationOptions")
      .def(py::init<SeparationMethod, Index, double, double>());

  module.def("solve_separation", [](MatrixView covariance, const SeparationOptions& options,
                                    const py::object& settings) {
    return to_array(run(settings, [&](const Control& control) {
      return solve_separation(covariance, options, control);
    }));
  });
  module.def("solve_group_separation",
             [](MatrixView covariance, IndexView groups, const SeparationOptions& options,
                const py::object& settings) {
               return run(settings, [&](const Control& control) {
                 return solve_group_separation(covariance, groups, options, control);
               });
             });
}

}  // namespace omicsieve::bindings
