#include "study/lead_genes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "study/constants.hpp"
#include "study/gene_tests.hpp"
#include "study/lead_effects.hpp"
#include "study/lead_gene_constants.hpp"

namespace omicsieve::study {
namespace {

using linalg::Dense;
using linalg::Vector;

/// One step of the search: every gene against every response.
struct SearchStep {
  std::vector<GeneTests> responses;

  SearchStep(const GeneScores& genes, const Model& model, double level, bool screened) {
    for (const Response& response : model.responses) {
      responses.emplace_back(genes, response, level, screened);
    }
  }

  /// Bonferroni's correction over the classes.
  double p_value(Index gene) const {
    double least = 1;
    for (const GeneTests& tests : responses) least = std::min(least, tests.p_values[gene]);
    return std::min(1.0, least * double(responses.size()));
  }

  /// By z-score, since p-values underflow.
  Marker best() const {
    Marker marker;
    double largest = -1;
    for (std::size_t response = 0; response < responses.size(); ++response) {
      const Vector& z_scores = responses[response].z_scores;
      for (Index gene = 0; gene < z_scores.size(); ++gene) {
        if (std::abs(z_scores[gene]) <= largest) continue;
        largest = std::abs(z_scores[gene]);
        marker.gene = gene;
        marker.outcome_class = Index(response);
      }
    }
    marker.p_value = p_value(marker.gene);
    return marker;
  }
};

MarginalTests marginal_tests(const SearchStep& step) {
  const Vector& squares = step.responses.front().squares;
  MarginalTests tests;
  tests.tested = step.responses.front().tested();
  tests.z_scores = Matrix(squares.size(), Index(step.responses.size()));
  std::vector<double> tested;
  for (Index gene = 0; gene < squares.size(); ++gene) {
    tests.p_values.push_back(step.p_value(gene));
    if (squares[gene] > 0) tested.push_back(tests.p_values.back());
    for (Index k = 0; k < tests.z_scores.cols; ++k) {
      tests.z_scores(gene, k) = step.responses[k].z_scores[gene];
    }
  }
  const std::vector<double> adjusted = benjamini_hochberg(tested);
  for (Index gene = 0, next = 0; gene < squares.size(); ++gene) {
    tests.q_values.push_back(squares[gene] > 0 ? adjusted[next++] : 1);
    tests.global_p = std::min(tests.global_p, tests.q_values.back());
  }
  return tests;
}

/// What the covariates and the outcome leave of each gene.
Matrix gene_profiles(const GeneScores& genes, const Model& model) {
  const Response& first_response = model.response();
  const Index units = first_response.errors.size(), rows = std::min(units, kProfileRows);
  Dense errors(units, Index(model.responses.size()));
  for (Index k = 0; k < errors.cols(); ++k) errors.col(k) = model.responses[k].errors;
  const Dense outcome = linalg::orthonormal_basis(errors);

  // Rows are folded with signs that look random, which keeps inner products in the mean. They go
  // by their totals, so that the order of the samples changes nothing.
  const Vector totals = genes.totals();
  std::vector<Index> order(units);
  std::iota(order.begin(), order.end(), Index{0});
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return totals[a] < totals[b]; });
  runtime::RandomStream stream(0, 0);
  const Vector signs = Vector::NullaryExpr(units, [&] { return stream.below(2) ? 1.0 : -1.0; });

  Matrix profiles(rows, genes.genes());
  runtime::parallel_tiles(genes.genes(), kGeneTile, [&](Index first, Index count) {
    Dense tile = adjusted_columns(first_response, genes.of_units(first, count));
    linalg::project_out(outcome, tile);
    Vector folded(rows);
    for (Index j = 0; j < count; ++j) {
      folded.setZero();
      for (Index start = 0; start < units; start += rows) {
        for (Index i = start; i < std::min(units, start + rows); ++i) {
          folded[i - start] += signs[i] * tile(order[i], j);
        }
      }
      folded.normalize();
      std::copy_n(folded.data(), rows, &profiles(0, first + j));
    }
  });
  return profiles;
}

/// The genes given which the marker fails the stop and loses most of its evidence. The marker's
/// score given another gene follows from their inner product, with no new fit.
std::vector<std::int64_t> find_look_alikes(const GeneScores& genes, const Response& response,
                                           GeneTests& tests, Index marker, double stop) {
  const Vector weights =
      response.whitening.apply_transpose(adjusted_columns(response, genes.of_units(marker, 1)));
  const double score = tests.scores[marker], square = tests.squares[marker];
  const double z_score = std::abs(tests.z_scores[marker]);
  const double correlation = tests.law.correlation(z_score);
  const double most_left = tests.law.correlation(std::sqrt(kLookAlikeLeaves) * z_score);
  Vector products(genes.genes()), left(genes.genes());
  runtime::parallel_columns(weights.size(), genes.genes(), [&](Index gene) {
    const float* own = &genes.rounded()(0, gene);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index unit = 0; unit < weights.size(); ++unit) sum += own[unit] * weights[unit];
    products[gene] = sum;
  });
  // For a gene that the screen left untested, with some slack, this is a lower bound.
  const auto left_by = [&](Index gene, double slack) {
    if (gene == marker || tests.squares[gene] == 0) return 1.0;
    const double slope = products[gene] / tests.squares[gene];
    const double unshared = 1 - slope * products[gene] / square;
    if (unshared <= std::max(slack, kUnexplainedLength * kUnexplainedLength)) return 0.0;
    const double other = tests.law.correlation(tests.z_scores[gene]);
    return (1 - slack) * correlation * std::abs(1 - slope * tests.scores[gene] / score) /
           std::sqrt(unshared * (1 - other * other));
  };
  std::vector<Index> doubtful;
  for (Index gene = 0; gene < genes.genes(); ++gene) {
    if (tests.z_scores[gene] == 0 && left_by(gene, kScreenSlack) < most_left) {
      doubtful.push_back(gene);
    }
  }
  tests.test(genes, response, doubtful);
  std::vector<std::int64_t> found;
  for (Index gene = 0; gene < genes.genes(); ++gene) {
    left[gene] = left_by(gene, 0);
    if (left[gene] < most_left && tests.law(left[gene]) > stop) found.push_back(gene);
  }
  std::stable_sort(found.begin(), found.end(), [&](Index a, Index b) { return left[a] < left[b]; });
  return found;
}

/// Adds the leads' other shapes, the best first, while one is worth Akaike's price. What a straight
/// line in a lead's scores leaves of its effect would otherwise be credited to the genes like it.
void allow_for_shapes(Model& model, const Dense& shapes) {
  const Dense columns = model.to_units.apply(shapes);
  for (Index left = shapes.cols(); left > 0; --left) {
    if (kUnitsPerColumn * (model.design.cols() + 1) > model.units()) return;
    Index best = -1;
    double largest = kColumnPrice;
    for (const Response& response : model.responses) {
      const Dense adjusted = adjusted_columns(response, columns);
      for (Index j = 0; j < adjusted.cols(); ++j) {
        const double score = adjusted.col(j).dot(response.errors);
        const double variance = response.dispersion * adjusted.col(j).squaredNorm();
        if (score * score > largest * variance) best = j, largest = score * score / variance;
      }
    }
    if (best < 0) return;
    model = with_columns(model, shapes.col(best));
  }
}

/// Whether the errors are the gene's scores, so that nothing would be left to fit.
bool explains_all(const GeneTests& tests, const Response& response, Index gene) {
  const double explained = tests.scores[gene] * tests.scores[gene] / tests.squares[gene];
  return response.family == Family::continuous &&
         explained >= (1 - kUnexplainedLength) * response.errors.squaredNorm();
}

}  // namespace

Markers find_lead_genes(Model model, MatrixView x, const MarkerOptions& options) {
  runtime::require(options.family_wise_error > 0 && options.family_wise_error < 1,
                   "family_wise_error must be between 0 and 1");
  runtime::require(options.most >= 0, "most cannot be negative");
  const GeneScores genes(model, x);
  Markers found;
  found.fitted_as = model.response().family;
  SearchStep step(genes, model, std::max(kResampledBelow, options.family_wise_error), false);
  found.marginal = marginal_tests(step);
  if (options.describe) {
    found.marginal.profiles = gene_profiles(genes, model);
    const Index left = model.units() - model.design.cols() - Index(model.responses.size());
    found.marginal.freedom = std::clamp<Index>(left, 1, kProfileRows);
  }
  if (found.marginal.tested == 0) return found;

  const double stop = options.family_wise_error / double(found.marginal.tested);
  Dense shapes(model.samples(), 0);
  for (Marker marker = step.best(); marker.p_value <= stop; marker = step.best()) {
    found.cut_short = Index(found.markers.size()) == options.most;
    if (found.cut_short) break;
    GeneTests& tests = step.responses[marker.outcome_class];
    const Response& response = model.responses[marker.outcome_class];
    const Index freedom = response.errors.size() - response.basis.cols() - 1;
    if (freedom < kLeastFreedom) break;
    if (options.describe) {
      marker.look_alikes = find_look_alikes(genes, response, tests, marker.gene,
                                            stop / double(step.responses.size()));
    }
    const Vector column = genes.of_samples(marker.gene);
    const bool is_last = explains_all(tests, response, marker.gene);
    Model larger = is_last ? model : with_columns(model, column);
    if (response.family == Family::continuous) {
      estimate_slope(marker, tests, freedom);
    } else {
      estimate_ratio(marker, tests, freedom, model.design, model.to_units.apply(column),
                     larger.responses[marker.outcome_class]);
    }
    found.markers.push_back(std::move(marker));
    model = std::move(larger);
    if (is_last) break;
    const Dense own = genes.shapes(found.markers.back().gene);
    shapes.conservativeResize(Eigen::NoChange, shapes.cols() + own.cols());
    shapes.rightCols(own.cols()) = own;
    allow_for_shapes(model, shapes);
    step = SearchStep(genes, model, stop, true);
  }
  return found;
}

}  // namespace omicsieve::study
