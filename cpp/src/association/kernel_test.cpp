#include "omicsieve/kernel_test.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "association/component/components.hpp"
#include "association/tester.hpp"
#include "kernels/gene_kernel.hpp"
#include "kernels/kirwls.hpp"
#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "reml/reml_fit.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve {

using association::TestedGene;
using association::TestedGenes;
using association::Tester;
using kernels::GeneKernel;
using kernels::Gram;
using linalg::Dense;
using linalg::Vector;
using runtime::require;

namespace {

constexpr TestResult kUntestable{mixed::kNaN, mixed::kNaN};

std::string view_name(std::size_t layer) { return "view " + std::to_string(layer + 1); }

// The known samples followed by some new ones. Nothing here needs the kernel among new samples.
Dense with_new_samples(const Dense& known, linalg::ConstDenseRef added, const Kernel& kernel) {
  const Index samples = known.rows() + added.rows();
  const bool square = kernel.kind == KernelKind::precomputed;
  Dense joined = Dense::Zero(samples, square ? samples : known.cols());
  joined.leftCols(known.cols()) << known, added;
  if (square) joined.topRightCorner(known.rows(), added.rows()) = added.transpose();
  return joined;
}

// The kernel between the samples past the first `known` and those.
Dense cross_kernel(const Gram& gram, Index known) {
  const auto added = gram.values().bottomRows(gram.size() - known);
  if (!gram.is_factored()) return added.leftCols(known);
  return linalg::product(added, linalg::Op::none, gram.values().topRows(known),
                         linalg::Op::transpose);
}

}  // namespace

struct KernelTest::State {
  explicit State(Tester made) : tester(std::move(made)) {}

  const Tester tester;
  const study::Model& study = tester.model();
  Dense covariates;
  KernelTestOptions options;
  std::vector<Dense> views;
  // Each form of the genes is made by the first test that takes it.
  mutable std::vector<TestedGene> made_kernels, made_factors;
  // Of the lines and the shapes of the covariates, made by the first prediction that needs them.
  mutable std::vector<double> shaped_effects;
  mutable std::mutex keeping;

  int layers() const { return static_cast<int>(views.size()); }
  void require_layer(int layer) const {
    require(layer >= 0 && layer < layers(), "the layer must be from 0 to ", layers() - 1, ", not ",
            layer);
  }
  Index samples() const { return study.samples(); }
  void require_one_response(const char* what) const {
    require(study.responses.size() == 1, what,
            " takes no outcome with several classes: name one with case=");
  }

  // The kernel of one layer, on the fitted samples and any that follow them.
  GeneKernel build_kernel(std::size_t layer, linalg::ConstDenseRef features) const {
    GeneKernel gene = kernels::gene_kernel(features, options.kernels[layer], options.method,
                                           kernels::Storage::compact, samples());
    if (options.loss != Loss::huber && !gene.untestable) {
      // Centring anew undoes the earlier centring.
      Vector fitted = Vector::Zero(features.rows());
      fitted.head(samples()).setOnes();
      KirwlsOptions centring;
      centring.loss = options.loss;
      gene.gram.centre(
          linalg::to_vector(kernels::robust_centre(gene.gram, centring, fitted).weights));
    }
    return gene;
  }

  // The lock is free while `make` runs, since a callback of that work may use this test.
  template <class Values, class Make>
  const Values& once(Values& kept, Make make) const {
    std::unique_lock lock(keeping);
    if (!kept.empty()) return kept;
    lock.unlock();
    Values made = make();
    lock.lock();
    if (kept.empty()) kept = std::move(made);
    return kept;
  }
  template <class Make>
  const std::vector<TestedGene>& each_once(std::vector<TestedGene>& kept, Make make) const {
    return once(kept, [&] {
      std::vector<TestedGene> genes;
      while (genes.size() < views.size()) genes.push_back(make(genes.size()));
      return genes;
    });
  }
  const std::vector<TestedGene>& with_kernels() const {
    return each_once(made_kernels, [&](std::size_t k) {
      TestedGene gene{build_kernel(k, views[k]), {}, {}};
      if (gene.kernel.kind != KernelKind::precomputed) gene.features = views[k];
      return gene;
    });
  }
  const std::vector<TestedGene>& with_factors() const {
    return each_once(made_factors, [&](std::size_t k) {
      return association::factored_gene(views[k], options.kernels[k]);
    });
  }

  static TestResult overall(const Tester& tester, const std::vector<TestedGene>& genes,
                            Component included) {
    TestedGenes chosen;
    for (std::size_t k = 0; k < genes.size(); ++k) {
      if (!(included >> k & 1)) continue;
      if (genes[k].kernel.untestable) return kUntestable;
      chosen.push_back(&genes[k]);
    }
    const association::OverallTest test = tester.overall(chosen)(tester.null().scores, 0);
    return {test.statistic, test.log_p};
  }
  TestResult overall(Component included) const { return overall(tester, with_kernels(), included); }

  TestResult test(Component component, association::Given given) const {
    require(component >= 1 && component < 1u << layers(), "with ", layers(),
            " layers a component is from 1 to ", (1 << layers()) - 1, ", not ", component);
    if (given == association::Given::lower_orders && association::order_of(component) == 1) {
      return overall(component);
    }
    // The same product is tested among the layers that are testable.
    TestedGenes testable;
    Component renumbered = 0;
    const auto& genes = options.method == Method::robust ? with_factors() : with_kernels();
    for (std::size_t k = 0; k < genes.size(); ++k) {
      const Component bit = component >> k & 1;
      if (genes[k].kernel.untestable && bit) return kUntestable;
      renumbered |= bit << testable.size();
      if (!genes[k].kernel.untestable) testable.push_back(&genes[k]);
    }
    if (testable.size() == 1) return overall(component);
    require_one_response("an interaction or composite test");
    const association::ComponentTest result = tester.component(testable, renumbered, given);
    return {result.statistic, result.log_p};
  }

  RemlFit fit(const Dense& columns) const {
    require_one_response("a fit of the variance components");
    // An untestable layer enters as a kernel of zeros, whose components stay at zero.
    TestedGene nothing;
    nothing.kernel = {Gram::factored(Dense::Zero(samples(), 1)), Vector::Ones(samples())};
    TestedGenes layers;
    for (const TestedGene& gene : with_kernels())
      layers.push_back(gene.kernel.untestable ? &nothing : &gene);
    return tester.fit(layers, linalg::view_of(columns));
  }

  Dense with_shapes(const Dense& lines) const {
    Dense columns(lines.rows(), lines.cols() + Index(study.shape_columns.size()));
    columns << lines, study::shape_values(study.shape_columns, lines);
    return columns;
  }

  // A fit reports each covariate as one line, and a prediction needs its steps and curves too.
  RemlFit with_shaped_effects(RemlFit reported) const {
    reported.fixed_effects =
        once(shaped_effects, [&] { return fit(with_shapes(covariates)).fixed_effects; });
    return reported;
  }

  // Between some new samples and the fitted ones, for each component.
  std::vector<Matrix> cross_kernels(const std::vector<Dense>& added, Index first,
                                    Index count) const {
    const std::vector<TestedGene>& genes = with_kernels();
    std::vector<Dense> crosses(genes.size(), Dense::Zero(count, samples()));
    for (std::size_t k = 0; k < genes.size(); ++k) {
      if (genes[k].kernel.untestable) continue;
      const Dense joined =
          with_new_samples(views[k], added[k].middleRows(first, count), options.kernels[k]);
      crosses[k] = cross_kernel(build_kernel(k, joined).gram, samples());
    }
    std::vector<Matrix> products;
    for (const Component component : all_components(layers())) {
      Dense product = Dense::Ones(count, samples());
      for (std::size_t k = 0; k < genes.size(); ++k) {
        if (component >> k & 1) product.array() *= crosses[k].array();
      }
      products.push_back(linalg::to_result(product));
    }
    return products;
  }
};

KernelTest::KernelTest(const Study& study, const std::vector<MatrixView>& views,
                       const KernelTestOptions& options, const Control& control) {
  const VectorView y = study.outcome.y;
  const runtime::CallScope scope(control);
  require(!views.empty() && views.size() <= kMostLayers, "there must be 1 to ", kMostLayers,
          " views, not ", views.size());
  require(options.kernels.empty() || options.kernels.size() == views.size(), "there are ",
          views.size(), " views and ", options.kernels.size(), " kernels");
  require(options.loss == Loss::huber || options.method == Method::paper,
          "only the paper's method takes a loss");
  study::Model model = association::fit_study(study, options.method);
  if (study.outcome.family == Family::continuous) mixed::require_moderate_range(y);
  const auto state = std::make_shared<State>(Tester(std::move(model), options.method));
  state->covariates = linalg::to_dense(study.covariates);
  state->options = options;
  state->options.kernels.resize(views.size());
  for (std::size_t k = 0; k < views.size(); ++k) {
    const std::string name = view_name(k);
    require(views[k].rows == y.size, "y has ", y.size, " samples and ", name, " has ",
            views[k].rows);
    runtime::require_finite(views[k], name.c_str());
    kernels::check_kernel(state->options.kernels[k], views[k], name.c_str());
    state->views.push_back(linalg::to_dense(views[k]));
  }
  // A job that will need whole matrices is refused before any time goes into factors.
  double columns = 1;
  for (std::size_t k = 0; k < views.size(); ++k) {
    columns *= 1 + kernels::likely_rank(state->views[k], state->options.kernels[k]);
  }
  if (columns > 2 * static_cast<double>(kernels::useful_rank(y.size))) {
    kernels::require_whole_kernels(y.size, static_cast<double>(views.size()) + 2);
  }
  state_ = state;
}

TestResult KernelTest::overall(const Control& control) const {
  const runtime::CallScope scope(control);
  return state_->overall((1u << state_->layers()) - 1);
}

TestResult KernelTest::overall_at_full_weight(const Control& control) const {
  const runtime::CallScope scope(control);
  const State& state = *state_;
  std::vector<TestedGene> genes(state.views.size());
  for (std::size_t k = 0; k < genes.size(); ++k) {
    genes[k].kernel = kernels::gene_kernel(state.views[k], state.options.kernels[k],
                                           Method::classical, kernels::Storage::compact);
  }
  return State::overall({state.study, Method::classical}, genes, (1u << state.layers()) - 1);
}

TestResult KernelTest::marginal(int layer, const Control& control) const {
  const runtime::CallScope scope(control);
  state_->require_layer(layer);
  return state_->overall(1u << layer);
}

TestResult KernelTest::omnibus(int layer, const Control& control) const {
  const runtime::CallScope scope(control);
  state_->require_layer(layer);
  require(state_->options.method != Method::paper, "the paper's method has no omnibus test");
  const TestedGene& gene = state_->with_kernels()[layer];
  if (gene.kernel.untestable) return kUntestable;
  const association::OverallTest test =
      state_->tester.omnibus(gene)(state_->tester.null().scores, 0);
  return {test.statistic, test.log_p};
}

TestResult KernelTest::interaction(Component component, const Control& control) const {
  const runtime::CallScope scope(control);
  return state_->test(component, association::Given::lower_orders);
}

TestResult KernelTest::composite(Component component, const Control& control) const {
  const runtime::CallScope scope(control);
  return state_->test(component, association::Given::all_others);
}

RemlFit KernelTest::fit(const Control& control) const {
  const runtime::CallScope scope(control);
  return state_->fit(state_->covariates);
}

std::vector<double> KernelTest::predict(const RemlFit& fit, const std::vector<MatrixView>& views,
                                        MatrixView covariates, const Control& control) const {
  const runtime::CallScope scope(control);
  const State& state = *state_;
  require(views.size() == state.views.size(), "the test has ", state.views.size(), " views, not ",
          views.size());
  const Index samples = views.front().rows;
  std::vector<Dense> added;
  for (std::size_t k = 0; k < views.size(); ++k) {
    runtime::require_finite(views[k], view_name(k).c_str());
    require(views[k].rows == samples && views[k].cols == state.views[k].cols(), view_name(k),
            " must be ", samples, " x ", state.views[k].cols(), ", but is ", views[k].rows, " x ",
            views[k].cols);
    added.push_back(linalg::to_dense(views[k]));
  }
  runtime::require_finite(covariates, "covariates");
  require(covariates.cols == 0 || covariates.rows == samples, "the views have ", samples,
          " samples and the covariates have ", covariates.rows);
  require(covariates.cols == state.covariates.cols(), "the fit has ", state.covariates.cols(),
          " covariates, not ", covariates.cols);
  const bool has_shapes = !state.study.shape_columns.empty();
  const RemlFit shaped = has_shapes ? state.with_shaped_effects(fit) : fit;
  const Dense columns = has_shapes ? state.with_shapes(linalg::to_dense(covariates)) : Dense();
  if (has_shapes) covariates = linalg::view_of(columns);

  // New samples go in batches, so that memory does not grow with the square of their number.
  constexpr Index batch = 500;
  std::vector<double> predicted;
  for (Index first = 0; first < samples; first += batch) {
    const Index count = std::min(batch, samples - first);
    const std::vector<Matrix> crosses = state.cross_kernels(added, first, count);
    MatrixView part = covariates;
    if (part.cols > 0) part.data += first * part.row_stride;
    part.rows = count;
    const std::vector<double> values =
        omicsieve::predict(shaped, {crosses.begin(), crosses.end()}, part);
    predicted.insert(predicted.end(), values.begin(), values.end());
  }
  if (state.study.response().family == Family::binary) {
    for (double& value : predicted) value = 1 / (1 + std::exp(-value));
  }
  return predicted;
}

ModelSummary KernelTest::model() const { return state_->study.summary; }

std::vector<LayerSummary> KernelTest::layers(const Control& control) const {
  const runtime::CallScope scope(control);
  std::vector<LayerSummary> summaries;
  for (const TestedGene& tested : state_->with_kernels()) {
    const GeneKernel& gene = tested.kernel;
    summaries.push_back({gene.kind, gene.untestable ? gene.untestable : "",
                         linalg::to_values(gene.sample_weights)});
  }
  return summaries;
}

std::vector<double> KernelTest::outcome_weights() const {
  return linalg::to_values(state_->tester.null().weights);
}

}  // namespace omicsieve
