#include "convert.hpp"
#include "omicsieve/selection.hpp"

namespace omicsieve::bindings {
namespace {

// From an omicsieve.selection.draws.Outcome. The views last until the bound function returns.
Outcome to_outcome(const py::object& source) {
  return {source.attr("y").cast<VectorView>(), source.attr("family").cast<Family>(),
          source.attr("event").cast<VectorView>()};
}

void bind_model(py::module_& module) {
  py::enum_<Covariance>(module, "Covariance")
      .value("factor", Covariance::factor)
      .value("ledoit_wolf", Covariance::ledoit_wolf)
      .value("given", Covariance::given);

  py::class_<KnockoffModel>(module, "KnockoffModel")
      .def(py::init([](MatrixView x, MatrixView covariates, Covariance covariance, MatrixView given,
                       SeparationMethod separation, std::optional<double> entropy_factor,
                       IndexView groups, double group_correlation, const py::object& settings) {
        KnockoffOptions options;
        options.covariance = covariance;
        options.given = given;
        options.separation = separation;
        options.entropy_factor = entropy_factor.value_or(options.entropy_factor);
        options.groups = groups;
        options.group_correlation = group_correlation;
        return run(settings, [&](const Control& control) {
          return KnockoffModel(x, covariates, options, control);
        });
      }))
      .def("sample",
           [](const KnockoffModel& model, MatrixView other_samples, Index knockoffs,
              std::uint64_t seed, const py::object& settings) {
             return run(settings, [&](const Control& control) {
               return other_samples.empty()
                          ? model.sample(knockoffs, seed, control)
                          : model.sample_new(other_samples, knockoffs, seed, control);
             });
           })
      .def("separation",
           [](const KnockoffModel& model, Index knockoffs, const py::object& settings) {
             return to_array(run(settings, [&](const Control& control) {
               return model.separation(knockoffs, control);
             }));
           })
      .def("diagnostic",
           [](const KnockoffModel& model, const py::object& settings) {
             return to_array(
                 run(settings, [&](const Control& control) { return model.diagnostic(control); }));
           })
      .def("summary", [](const KnockoffModel& model) {
        const KnockoffSummary summary = model.summary();
        return py::make_tuple(summary.factors, summary.blocks, summary.largest_block,
                              to_array(summary.groups), to_array(summary.twins));
      });
}

}  // namespace

void bind_knockoffs(py::module_& module) {
  bind_model(module);
  module.def(
      "knockoff_draws",
      [](const KnockoffModel& model, const py::object& source, double fdr,
         std::vector<std::int64_t> knockoffs, std::uint64_t seed, std::uint64_t first_stream,
         SparseView laplacian, std::vector<std::vector<double>> grid, const py::object& settings) {
        const Outcome outcome = to_outcome(source);
        DrawOptions options{fdr, std::move(knockoffs), seed, first_stream, laplacian, std::nullopt};
        if (!grid.empty()) options.cross_validation = GraceGrid{grid.at(0), grid.at(1), grid.at(2)};
        Draws draws = run(settings, [&](const Control& control) {
          return knockoff_draws(model, outcome, options, control);
        });
        return py::make_tuple(std::move(draws.statistics), std::move(draws.effects),
                              to_array(draws.thresholds), to_array(draws.trust));
      });
  module.def("knockoff_statistics", [](MatrixView x, MatrixView knockoffs, const py::object& source,
                                       SparseView laplacian, const py::object& settings) {
    const Outcome outcome = to_outcome(source);
    return to_array(run(settings, [&](const Control& control) {
      return knockoff_statistics(x, knockoffs, outcome, laplacian, control);
    }));
  });
  module.def("knockoff_threshold", &knockoff_threshold);
  module.def("marginal_association", [](MatrixView x, const py::object& source,
                                        MatrixView covariates, const py::object& settings) {
    const Outcome outcome = to_outcome(source);
    const MarginalAssociation result = run(settings, [&](const Control& control) {
      return marginal_association(x, outcome, covariates, control);
    });
    std::vector<std::int8_t> status;
    for (const GeneStatus value : result.status) status.push_back(static_cast<std::int8_t>(value));
    return py::make_tuple(to_array(result.correlations), to_array(result.p_values),
                          to_array(status));
  });
}

}  // namespace omicsieve::bindings
