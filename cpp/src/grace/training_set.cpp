#include "grace/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"

namespace omicsieve::grace {
namespace {

using core::require;

// What is left of a column after a projection is rounding if it is this small a share.
constexpr double kDependent = 1e-11;

bool has_constant(const GraceProblem& problem) {
  return problem.intercept || problem.family == Family::survival;
}

Index count_ones(VectorView values, const char* name) {
  for (const double value : values) {
    require(value == 0 || value == 1, name, " must hold only 0 and 1, but holds ", value);
  }
  return std::count(values.begin(), values.end(), 1.0);
}

// Symmetry is probed with two fixed vectors, in one pass and for indices in any order.
void check_laplacian(SparseView laplacian, Index genes) {
  core::require_sparse(laplacian, genes, "the Laplacian");
  const auto probe = [](Index i) { return static_cast<double>((i * 2654435761U) % 1021) + 1; };
  double asymmetry = 0, scale = 0;
  const CopyLaplacian entries(laplacian, 1);
  for (Index row = 0; row < genes; ++row) {
    const double diagonal = entries.diagonal(row);
    bool linked = false;
    entries.for_neighbours(row, [&](Index column, double entry) {
      const double term = entry * (probe(row) - probe(column));
      asymmetry += term;
      scale += std::abs(term);
      linked |= entry != 0;
    });
    require(linked ? diagonal > 0 : diagonal >= 0,
            "the Laplacian must be positive semidefinite, but its diagonal holds ", diagonal,
            " in row ", row, " (is it an adjacency matrix?)");
  }
  require(std::abs(asymmetry) <= 1e-7 * scale, "the Laplacian must be symmetric");
}

}  // namespace

void check_problem(const GraceProblem& problem) {
  const Index samples = problem.x.rows;
  require(!problem.x.empty(), "X must have samples and genes, but is ", samples, " x ",
          problem.x.cols);
  core::require_finite(problem.x, "X");
  core::require_finite(problem.y, "y");
  require(problem.y.size == samples, "y has ", problem.y.size, " values but X has ", samples,
          " rows");
  require(problem.copies >= 1 && problem.x.cols % problem.copies == 0, "X's ", problem.x.cols,
          " columns do not divide into ", problem.copies, " copies a gene");
  const Index genes = problem.x.cols / problem.copies;
  if (problem.family == Family::binary) {
    const Index cases = count_ones(problem.y, "a binary y");
    require(cases > 0 && cases < samples, "a binary y must hold both 0 and 1");
  } else if (problem.family == Family::survival) {
    core::require_finite(problem.event, "event");
    require(problem.event.size == samples, "event has ", problem.event.size, " values but X has ",
            samples, " rows");
    require(count_ones(problem.event, "event") > 0, "a survival outcome needs an event");
  }
  if (problem.covariates.cols != 0) {
    core::require_finite(problem.covariates, "covariates");
    require(problem.covariates.rows == samples, "covariates have ", problem.covariates.rows,
            " rows but X has ", samples);
  }
  if (!problem.laplacian.empty()) check_laplacian(problem.laplacian, genes);
  if (!problem.weights.empty()) {
    require(problem.weights.data && problem.weights.size == genes, "there are ",
            problem.weights.size, " penalty weights for ", genes, " genes");
    for (const double weight : problem.weights) {
      require(weight >= 0, "penalty weights must be at least 0, not ", weight);
    }
  }
}

void check_penalties(VectorView values, const char* name) {
  require(!values.empty(), name, " holds no value");
  core::require_finite(values, name);
  for (const double value : values) require(value >= 0, name, " must be at least 0, not ", value);
}

void check_options(const GraceOptions& options) {
  require(options.tolerance > 0 && std::isfinite(options.tolerance),
          "the tolerance must be positive, not ", options.tolerance);
}

TrainingSet::TrainingSet(const GraceProblem& problem, IndexView folds, Index held_out)
    : problem_(problem), samples_(problem.x.rows) {
  std::vector<Index> rows(samples_);
  std::iota(rows.begin(), rows.end(), Index{0});
  const auto trains = [&](Index row) { return folds.empty() || folds[row] != held_out; };
  training_ = std::stable_partition(rows.begin(), rows.end(), trains) - rows.begin();
  copy_samples(rows);
  orthogonalize_covariates(rows);

  const Family family = problem.family;
  const Index scored_from = family == Family::survival ? 0 : training_;
  loss_ = make_loss(family, {y_.data(), training_}, {event_.data(), training_});
  scoring_loss_ = make_loss(family, {y_.data() + scored_from, samples_ - scored_from},
                            {event_.data(), samples_});
  predictor_.resize(samples_ - scored_from);

  const Design<double> design{columns_.data(), training_,
                              columns_.rows(), problem.x.cols / problem.copies,
                              problem.copies,  basis_size_ - first_unpenalized_};
  solver_ = std::make_unique<Solver<double>>(design, *loss_, problem.laplacian);
  solver_->set_weights(problem.weights);
  path_start_ = solver_->coefficients();
}

void TrainingSet::copy_samples(const std::vector<Index>& rows) {
  const MatrixView& x = problem_.x;
  columns_.resize(padded(samples_), x.cols + 1 + problem_.covariates.cols);
  // A few columns at a time, so that a row-major source is read in whole cache lines.
  constexpr Index width = 8;
  for (Index first = 0; first < x.cols; first += width) {
    const Index end = std::min(first + width, x.cols);
    for (Index i = 0; i < samples_; ++i) {
      for (Index column = first; column < end; ++column) columns_(i, column) = x(rows[i], column);
    }
  }
  y_.resize(samples_);
  event_.setZero(samples_);
  for (Index i = 0; i < samples_; ++i) {
    y_[i] = problem_.y[rows[i]];
    if (problem_.family == Family::survival) event_[i] = problem_.event[rows[i]];
  }
}

// Inner products run over the training rows, and the held-out rows follow along.
void TrainingSet::orthogonalize_covariates(const std::vector<Index>& rows) {
  const Index genes = problem_.x.cols, terms = 1 + problem_.covariates.cols;
  // The identity below the samples records each basis vector in terms of the covariates.
  core::Dense basis(samples_ + terms, terms);
  const auto project = [&](core::VectorRef column) {
    const auto earlier = basis.topLeftCorner(column.size(), basis_size_);
    const double length = column.head(training_).norm();
    core::Vector total = core::Vector::Zero(basis_size_);
    for (int pass = 0; pass < 2 && basis_size_ > 0; ++pass) {
      const core::Vector part = earlier.topRows(training_).transpose() * column.head(training_);
      column.noalias() -= earlier * part;
      total += part;
      const double left = column.head(training_).norm();
      if (left <= kDependent * length) column.head(training_).setZero();
      if (left > 0.01 * length) break;
    }
    return total;
  };
  for (Index term = has_constant(problem_) ? 0 : 1; term < terms; ++term) {
    auto column = basis.col(basis_size_);
    column.tail(terms) = core::Vector::Unit(terms, term);
    for (Index i = 0; i < samples_; ++i) {
      column[i] = term == 0 ? 1 : problem_.covariates(rows[i], term - 1);
    }
    project(column);
    const double length = column.head(training_).norm();
    if (length == 0) continue;
    column /= length;
    ++basis_size_;
  }

  projections_.resize(basis_size_, genes);
  for (Index gene = 0; gene < genes && basis_size_ > 0; ++gene) {
    projections_.col(gene) = project(columns_.col(gene).head(samples_));
  }
  basis_to_covariates_ = basis.bottomLeftCorner(terms, basis_size_);
  if (problem_.family == Family::continuous) {
    y_projection_ = project(y_);
    first_unpenalized_ = basis_size_;
    return;
  }
  // The solver has one tolerance for all slopes, so these columns get the longest gene's length.
  const double longest = columns_.topLeftCorner(training_, genes).colwise().norm().maxCoeff();
  const double scale = longest > 0 ? longest : 1;
  first_unpenalized_ = problem_.family == Family::survival ? 1 : 0;
  const Index count = basis_size_ - first_unpenalized_;
  columns_.block(0, genes, samples_, count) =
      scale * basis.block(0, first_unpenalized_, samples_, count);
  basis_to_covariates_ *= scale;
  projections_ /= scale;
  y_projection_.setZero(basis_size_);
}

Index TrainingSet::walk_path(VectorView l1, double l_graph, double l2, double tolerance,
                             const std::function<void(Index)>& visit) {
  std::vector<Index> order(l1.size);
  std::iota(order.begin(), order.end(), Index{0});
  if (!std::is_sorted(l1.begin(), l1.end(), std::greater<>())) {
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return l1[a] > l1[b]; });
  }
  // A least-squares path is piecewise linear in l1, and the others are nearer so in its log.
  const auto gap = [&](Index step) {
    const double from = l1[order[step - 1]], to = l1[order[step]];
    return loss_->least_squares() ? from - to : std::log(from / to);
  };
  const double share = static_cast<double>(training_) / static_cast<double>(samples_);
  Index unconverged = 0;
  solver_->start_from(path_start_);
  for (Index step = 0; step < l1.size; ++step) {
    const double ratio = step >= 2 ? gap(step) / gap(step - 1) : 0;
    if (step >= 1) solver_->extrapolate(ratio <= 2 ? ratio : 0);
    const Penalty penalty{share * l1[order[step]] / 2, share * l_graph, share * l2};
    unconverged += !solver_->solve(penalty, tolerance);
    if (step == 0) path_start_ = solver_->coefficients();
    visit(order[step]);
  }
  return unconverged;
}

double TrainingSet::held_out_deviance() {
  const Index count = predictor_.size();
  predictor_.setZero();
  for (const Index column : solver_->candidates()) {
    const double coefficient = solver_->coefficients()[column];
    if (coefficient == 0) continue;
    predictor_ += coefficient * columns_.col(column).segment(samples_ - count, count);
  }
  const double deviance = 2 * scoring_loss_->evaluate(predictor_, residual_);
  return problem_.family == Family::survival ? deviance - solver_->deviance() : deviance;
}

void TrainingSet::store_fit(GracePath& path, Index position) const {
  const Index genes = problem_.x.cols;
  core::Vector on_basis = y_projection_;
  for (const Index column : solver_->candidates()) {
    const double coefficient = solver_->coefficients()[column];
    if (column < genes) {
      path.coefficients(column, position) = coefficient;
      on_basis -= coefficient * projections_.col(column);
    } else {
      on_basis[first_unpenalized_ + column - genes] += coefficient;
    }
  }
  const core::Vector terms = basis_to_covariates_ * on_basis;
  path.intercepts[position] = problem_.family == Family::survival ? 0 : terms[0];
  for (Index term = 1; term < terms.size(); ++term) {
    path.covariate_coefficients(term - 1, position) = terms[term];
  }
  path.deviances[position] = solver_->deviance();
}

}  // namespace omicsieve::grace
