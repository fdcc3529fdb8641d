#include "omicsieve/scan.hpp"

#include <algorithm>
#include <memory>

#include "convert.hpp"

namespace omicsieve::bindings {

namespace {

// `read` gives a gene's features and its kernel. The scanner is destroyed with the GIL held.
ScanLayer python_layer(Index genes, py::function read) {
  return {genes, [read = std::make_shared<py::function>(std::move(read))](Index index) {
            using Columns = py::array_t<double, py::array::f_style | py::array::forcecast>;
            const py::gil_scoped_acquire gil;
            const auto [values, kernel] = (*read)(index).cast<std::pair<Columns, Kernel>>();
            Gene gene{Matrix(values.shape(0), values.shape(1)), kernel};
            std::copy_n(values.data(), values.size(), gene.features.values.begin());
            return gene;
          }};
}

template <class T>
std::vector<T> copy_of(Span<T> view) {
  return {view.begin(), view.end()};
}

void bind_parts(py::module_& module) {
  py::class_<ScanOptions>(module, "ScanOptions")
      .def(py::init([](bool composite, Method method, double max_p, Index top, IndexView tuples,
                       Index permutations, Index sample, Index details, std::uint64_t seed) {
        const ScanTest test = composite ? ScanTest::composite : ScanTest::overall;
        return ScanOptions{test,         method, max_p,   top, copy_of(tuples),
                           permutations, sample, details, seed};
      }));
  py::class_<GeneSummary>(module, "GeneSummary")
      .def_readonly("untestable", &GeneSummary::untestable)
      .def_readonly("kernel", &GeneSummary::kernel)
      .def_readonly("features", &GeneSummary::features)
      .def_readonly("marginal_log_p", &GeneSummary::marginal_log_p)
      .def_readonly("downweighted", &GeneSummary::downweighted);
}

py::dict arrays_of(const ScanHits& hits) {
  using namespace py::literals;
  return py::dict("tuples"_a = to_array(hits.best.tuples), "log_p"_a = to_array(hits.best.log_p),
                  "untestable_count"_a = hits.untestable_count,
                  "untestable"_a = to_array(hits.untestable),
                  "permuted_log_p"_a = to_array(hits.permuted_log_p));
}

py::dict arrays_of(ScanResult result) {
  py::dict arrays = arrays_of(result.hits);
  arrays["tests"] = result.tests;
  arrays["truncated"] = result.truncated;
  arrays["overall_log_p"] = to_array(result.details.overall_log_p);
  arrays["composite_log_p"] = to_array(result.details.composite_log_p);
  arrays["variances"] = std::move(result.details.variances);
  arrays["shares"] = std::move(result.details.shares);
  arrays["sample_tuples"] = to_array(result.sample.tuples);
  arrays["sample_log_p"] = to_array(result.sample.log_p);
  arrays["outcome_weights"] = to_array(result.outcome_weights);
  return arrays;
}

void bind_scanner(py::module_& module) {
  using Layers = std::vector<std::pair<Index, py::function>>;
  py::class_<Scanner>(module, "Scanner")
      .def(py::init([](VectorView y, const Layers& readers, MatrixView covariates,
                       const ScanOptions& options) {
        std::vector<ScanLayer> layers;
        for (const auto& [genes, read] : readers) layers.push_back(python_layer(genes, read));
        return std::make_unique<Scanner>(y, std::move(layers), covariates, options);
      }))
      .def("cost",
           [](const Scanner& scanner) {
             const ScanCost cost = scanner.cost();
             return py::make_tuple(cost.tests, cost.core_seconds, cost.strong_core_seconds,
                                   cost.bytes);
           })
      .def("gene_tiles", &Scanner::gene_tiles)
      .def("gene_tile_size", &Scanner::gene_tile_size)
      .def("describe",
           [](Scanner& scanner, Index tile, py::object settings) {
             return run(settings,
                        [&](const Control& control) { return scanner.describe(tile, control); });
           })
      .def("plan",
           [](Scanner& scanner, const std::vector<std::string>& untestable, VectorView log_p) {
             // The tiles depend on these two fields alone.
             std::vector<GeneSummary> genes;
             for (const double marginal : log_p) {
               genes.push_back({untestable.at(genes.size()), {}, 0, marginal, {}});
             }
             return scanner.plan(std::move(genes));
           })
      .def("tile_size", &Scanner::tile_size)
      .def("size", &Scanner::size)
      .def("bar",
           [](const Scanner& scanner) {
             const ScanBar bar = scanner.bar();
             return py::make_tuple(to_array(bar.best_log_p), to_array(bar.permuted_log_p));
           })
      .def("run",
           [](Scanner& scanner, Index tile, VectorView best, VectorView permuted,
              py::object settings) {
             const ScanBar bar{copy_of(best), copy_of(permuted)};
             return arrays_of(run(settings, [&](const Control& control) {
               return scanner.run(tile, bar, control);
             }));
           })
      .def(
          "add",
          [](Scanner& scanner, IndexView tuples, VectorView log_p, std::int64_t untestable_count,
             IndexView untestable, VectorView permuted) {
            scanner.add({{copy_of(tuples), copy_of(log_p)},
                         untestable_count,
                         copy_of(untestable),
                         copy_of(permuted)});
          },
          py::arg("tuples"), py::arg("log_p"), py::arg("untestable_count"), py::arg("untestable"),
          py::arg("permuted_log_p"))
      .def("finish", [](Scanner& scanner, py::object settings) {
        return arrays_of(
            run(settings, [&](const Control& control) { return scanner.finish(control); }));
      });
}

}  // namespace

void bind_scan(py::module_& module) {
  bind_parts(module);
  bind_scanner(module);
}

}  // namespace omicsieve::bindings
