#include "association/component/interaction.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "association/component/constants.hpp"
#include "association/component/kernel_score.hpp"
#include "association/component/variance_fit.hpp"
#include "distributions/combination.hpp"
#include "linalg/dense.hpp"
#include "reml/reml_fit.hpp"
#include "study/residuals.hpp"

namespace omicsieve::association {

using linalg::Dense;
using linalg::Vector;

namespace {

// Each column by itself. The second fit that corrects a score's tail goes to the column that counts
// most in the combination, and to the next for as long as that changes which one does. The
// others take the most cautious of those corrections.
std::vector<double> single_log_p(const LowerFit& fit, linalg::ConstDenseRef columns,
                                 const std::vector<double>& weights) {
  const auto count = static_cast<std::size_t>(columns.cols());
  std::vector<double> squares(count), log_p(count), claims(count);
  const auto set_square = [&](std::size_t k, double square) {
    squares[k] = square;
    log_p[k] = square > 0 ? distributions::log_chi2_tail(square, 1) : mixed::kNaN;
    claims[k] = std::log(weights[k]) - std::fmin(log_p[k], 0);
  };
  for (std::size_t k = 0; k < count; ++k) set_square(k, fit.squared_score(columns.col(Index(k))));
  std::vector<bool> is_corrected(count);
  double least_factor = 1;
  for (;;) {
    const auto best = std::max_element(claims.begin(), claims.end()) - claims.begin();
    if (is_corrected[best]) break;
    is_corrected[best] = true;
    const double factor = fit.tail_factor(columns.col(best));
    least_factor = std::min(least_factor, factor);
    set_square(best, factor * squares[best]);
  }
  for (std::size_t k = 0; k < count; ++k) {
    if (!is_corrected[k]) set_square(k, least_factor * squares[k]);
  }
  return log_p;
}

// Fisher's expansion, which is good to 1% from five degrees of freedom. With 0 they are endless.
double student_quantile(double probability, double freedom) {
  const double z = study::normal_quantile(probability), square = z * z;
  if (freedom == 0) return z;
  return z * (1 + (square + 1) / (4 * freedom) +
              ((5 * square + 16) * square + 3) / (96 * freedom * freedom));
}

double normal_score_of(double log_p) {
  if (log_p < -30) return distributions::far_normal_quantile(log_p);
  return -study::normal_quantile(std::exp(log_p));
}

Vector standard_scores(linalg::ConstVectorRef feature) {
  if (!kernels::varies(feature)) return Vector::Zero(feature.size());
  const Vector centred = feature.array() - feature.mean();
  return std::sqrt(static_cast<double>(feature.size())) * centred.stableNormalized();
}

// Gene by gene, the feature whose product with the other genes' leads has the largest score takes
// the place of its gene's lead.
std::vector<Index> choose_features(const study::Model& model, const LowerFit& fit,
                                   const std::vector<const Dense*>& features,
                                   std::vector<kernels::GeneFactors>& genes) {
  std::vector<Index> chosen;
  for (std::size_t k = 0; k < genes.size(); ++k) {
    Vector others = Vector::Ones(model.samples());
    for (std::size_t other = 0; other < genes.size(); ++other) {
      if (other != k) others.array() *= genes[other].lead.array();
    }
    Dense products(model.samples(), features[k]->cols());
    for (Index j = 0; j < products.cols(); ++j) {
      products.col(j) = others.cwiseProduct(standard_scores(features[k]->col(j)));
    }
    products = fit.guarded(to_rows(model, std::move(products)));
    Vector scores(products.cols());
    for (Index j = 0; j < products.cols(); ++j) scores[j] = fit.squared_score(products.col(j));
    scores.maxCoeff(&chosen.emplace_back());
    genes[k].lead = standard_scores(features[k]->col(chosen.back()));
  }
  return chosen;
}

}  // namespace

InteractionModel::InteractionModel(const study::Model& model, Dense shared)
    : model_(std::make_shared<study::Model>(model)), shared_(std::move(shared)) {}

ComponentTest InteractionModel::test(const FactoredGenes& genes, Component component,
                                     Given given) const try {
  const Terms terms = make_terms(*model_, shared_, genes,
                                 test_components(static_cast<int>(genes.size()), component, given));
  if (!terms.adds_lead) return {};
  const auto fit = LowerFit::of(*model_, terms);
  const Dense tested = fit->guarded(terms.tested);
  const auto singles = Index(terms.weights.size()) - 1;
  std::vector<double> parts = single_log_p(*fit, tested.leftCols(singles), terms.weights);
  parts.push_back(kernel_log_p(*fit, tested.rightCols(tested.cols() - singles)));
  const double log_p = distributions::combined_log_p(parts, terms.weights);
  return {log_p, normal_score_of(log_p)};
} catch (const NoFit&) {
  return {};
}

InteractionEffect InteractionModel::effect(const FactoredGenes& genes,
                                           const std::vector<const Dense*>& features) const {
  InteractionEffect effect{std::vector<Index>(genes.size()), mixed::kNaN, mixed::kNaN, mixed::kNaN,
                           mixed::kNaN};
  const std::vector<Component> components = all_components(static_cast<int>(genes.size()));
  std::vector<kernels::GeneFactors> plain;
  for (const kernels::GeneFactors* gene : genes) plain.push_back(*gene);
  FactoredGenes on_features;
  for (const kernels::GeneFactors& gene : plain) on_features.push_back(&gene);
  try {
    const Terms on_leads = make_terms(*model_, shared_, genes, components);
    effect.lead_features =
        choose_features(*model_, *LowerFit::of(*model_, on_leads), features, plain);
    const Terms terms = make_terms(*model_, shared_, on_features, components, true);
    if (!terms.adds_lead) return effect;
    const double along = terms.lower.col(terms.fixed() - 1).dot(terms.tested.col(0));
    const auto fit = LowerFit::of(*model_, terms);
    const LowerFit::Estimate estimate = fit->last_fixed();
    effect.size = estimate.value / along;
    effect.standard_error = estimate.standard_error / along;
    const double reach = student_quantile(0.975, fit->freedom()) * effect.standard_error;
    effect.low = effect.size - reach;
    effect.high = effect.size + reach;
  } catch (const NoFit&) {
    // The size stays NaN.
  }
  return effect;
}

RemlFit InteractionModel::fit(const FactoredGenes& genes) const {
  const std::vector<Component> components = all_components(static_cast<int>(genes.size()));
  const auto build = [&](Dense basis, const RowMaps& maps) {
    std::vector<Dense> factors;
    for (const Component component : components) {
      const Index most = kUsualProductColumns / static_cast<Index>(components.size());
      factors.push_back(map_rows(kernel_product(genes, component, most, most), maps));
    }
    return mixed::factored_model(factors, std::move(basis));
  };
  return fit_components(*model_, build, {}, Method::robust);
}

}  // namespace omicsieve::association
