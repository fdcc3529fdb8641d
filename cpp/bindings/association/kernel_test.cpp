#include "omicsieve/kernel_test.hpp"

#include "convert.hpp"

namespace omicsieve::bindings {

namespace {

// Python holds a fit as plain arrays, so that it pickles. Prediction needs these three.
RemlFit fit_of(VectorView components, VectorView fixed_effects, VectorView dual) {
  RemlFit fit;
  fit.components.assign(components.begin(), components.end());
  fit.fixed_effects.assign(fixed_effects.begin(), fixed_effects.end());
  fit.dual_coefficients.assign(dual.begin(), dual.end());
  return fit;
}

void bind_reml(py::module_& module) {
  py::class_<RemlFit>(module, "RemlFit")
      .def_property_readonly("components", array_field(&RemlFit::components))
      .def_property_readonly("standard_errors", array_field(&RemlFit::standard_errors))
      .def_property_readonly("shares", array_field(&RemlFit::shares))
      .def_property_readonly("fixed_effects", array_field(&RemlFit::fixed_effects))
      .def_property_readonly("fixed_standard_errors", array_field(&RemlFit::fixed_standard_errors))
      .def_property_readonly("dual_coefficients", array_field(&RemlFit::dual_coefficients))
      .def_readonly("at_boundary", &RemlFit::at_boundary)
      .def_readonly("identifiable", &RemlFit::identifiable)
      .def_readonly("blups", &RemlFit::blups)
      .def_readonly("loglik", &RemlFit::loglik)
      .def_readonly("iterations", &RemlFit::iterations)
      .def_readonly("converged", &RemlFit::converged);
  module.def("reml", [](VectorView y, const std::vector<MatrixView>& kernels, MatrixView covariates,
                        double tolerance, int max_iterations, py::object settings) {
    return run(settings, [&](const Control& control) {
      return reml(y, kernels, covariates, {tolerance, max_iterations}, control);
    });
  });
  module.def("predict", [](VectorView components, VectorView fixed_effects, VectorView dual,
                           const std::vector<MatrixView>& kernels, MatrixView covariates) {
    return to_array(predict(fit_of(components, fixed_effects, dual), kernels, covariates));
  });
}

}  // namespace

void bind_kernel_test(py::module_& module) {
  bind_reml(module);
  module.def("all_components", &all_components);
  const auto pair = [](TestResult result) { return std::pair(result.statistic, result.log_p); };
  const auto overall_test = [pair](auto test) {
    return [=](const KernelTest& self, py::object settings) {
      return pair(run(settings, [&](const Control& control) { return (self.*test)(control); }));
    };
  };
  const auto component_test = [pair](auto test) {
    return [=](const KernelTest& self, Component component, py::object settings) {
      return pair(
          run(settings, [&](const Control& control) { return (self.*test)(component, control); }));
    };
  };
  py::class_<KernelTest>(module, "KernelTest")
      .def(py::init([](const Study& study, const std::vector<MatrixView>& views, Method method,
                       std::vector<Kernel> kernels, Loss loss, py::object settings) {
        return run(settings, [&](const Control& control) {
          return KernelTest(study, views, {method, std::move(kernels), loss}, control);
        });
      }))
      .def("overall", overall_test(&KernelTest::overall))
      .def("overall_at_full_weight", overall_test(&KernelTest::overall_at_full_weight))
      .def("omnibus", component_test(&KernelTest::omnibus))
      .def("model", &KernelTest::model)
      .def("interaction", component_test(&KernelTest::interaction))
      .def("composite", component_test(&KernelTest::composite))
      .def("fit",
           [](const KernelTest& self, py::object settings) {
             return run(settings, [&](const Control& control) { return self.fit(control); });
           })
      .def("predict",
           [](const KernelTest& self, VectorView components, VectorView fixed_effects,
              VectorView dual, const std::vector<MatrixView>& views, MatrixView covariates,
              py::object settings) {
             const RemlFit fit = fit_of(components, fixed_effects, dual);
             return to_array(run(settings, [&](const Control& control) {
               return self.predict(fit, views, covariates, control);
             }));
           })
      .def("layers",
           [](const KernelTest& self, py::object settings) {
             const auto summaries =
                 run(settings, [&](const Control& control) { return self.layers(control); });
             py::list layers;
             for (const LayerSummary& layer : summaries) {
               layers.append(
                   py::make_tuple(layer.kind, layer.untestable, to_array(layer.sample_weights)));
             }
             return layers;
           })
      .def("outcome_weights",
           [](const KernelTest& self) { return to_array(self.outcome_weights()); });
}

}  // namespace omicsieve::bindings
