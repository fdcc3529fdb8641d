#include "grace/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace omicsieve::grace {
namespace {

// What is left of a column after a projection is rounding if it is this small a share.
constexpr double kDependent = 1e-11;

bool has_constant(const GraceProblem& problem) {
  return problem.intercept || problem.family == Family::survival;
}

// False if the coefficients have run off along a direction that the Laplacian rewards.
bool bounded_along(const GraceProblem& problem, const core::Vector& coefficients) {
  if (problem.laplacian.empty()) return true;
  const CopyLaplacian laplacian(problem.laplacian, problem.copies);
  core::Vector pull = core::Vector::Zero(problem.laplacian.size());
  double own = 0, shared = 0;
  for (Index column = 0; column < problem.x.cols; ++column) {
    const Index gene = column / problem.copies;
    own += laplacian.diagonal(gene) * coefficients[column] * coefficients[column];
    shared += 2 * pull[gene] * coefficients[column];
    laplacian.spread(gene, coefficients[column], pull);
  }
  return shared + own >= -1e-6 * own;
}

}  // namespace

template <class Scalar>
TrainingSet<Scalar>::TrainingSet(const GraceProblem& problem, IndexView folds, Index held_out)
    : problem_(problem), samples_(problem.x.rows) {
  std::vector<Index> rows(samples_);
  std::iota(rows.begin(), rows.end(), Index{0});
  const auto trains = [&](Index row) { return folds.empty() || folds[row] != held_out; };
  training_ = std::stable_partition(rows.begin(), rows.end(), trains) - rows.begin();
  build_basis(rows);
  copy_genes(rows);
  copy_outcome(rows);

  const Family family = problem.family;
  const Index scored_from = family == Family::survival ? 0 : training_;
  loss_ = make_loss(family, {y_.data(), training_}, {event_.data(), training_});
  scoring_loss_ = make_loss(family, {y_.data() + scored_from, samples_ - scored_from},
                            {event_.data(), samples_});
  predictor_.resize(samples_ - scored_from);

  const Design<Scalar> design{columns_.data(), training_,
                              columns_.rows(), problem.x.cols / problem.copies,
                              problem.copies,  basis_size_ - first_unpenalized_};
  solver_ = std::make_unique<Solver<Scalar>>(design, *loss_, problem.laplacian);
  core::require(std::isfinite(solver_->slope_bound()), "X or y holds values too large to square");
  solver_->set_weights(problem.weights);
  path_start_ = solver_->coefficients();
}

// Takes the basis out of `column`, and writes how much of each vector that took. Inner products
// run over the training rows, and the other rows follow along.
template <class Scalar>
void TrainingSet<Scalar>::project(core::VectorRef column, core::VectorRef amounts) const {
  amounts.setZero();
  if (basis_size_ == 0) return;
  const double length = column.head(training_).norm();
  for (int pass = 0; pass < 2; ++pass) {
    for (Index k = 0; k < basis_size_; ++k) {
      const double amount = basis_.col(k).head(training_).dot(column.head(training_));
      column -= amount * basis_.col(k).head(column.size());
      amounts[k] += amount;
    }
    const double left = column.head(training_).norm();
    if (left <= kDependent * length) column.head(training_).setZero();
    if (left > 0.01 * length) return;
  }
}

template <class Scalar>
void TrainingSet<Scalar>::build_basis(const std::vector<Index>& rows) {
  const Index terms = 1 + problem_.covariates.cols;
  basis_.resize(samples_ + terms, terms);
  core::Vector amounts(terms);
  for (Index term = has_constant(problem_) ? 0 : 1; term < terms; ++term) {
    auto column = basis_.col(basis_size_);
    column.tail(terms) = core::Vector::Unit(terms, term);
    for (Index i = 0; i < samples_; ++i) {
      column[i] = term == 0 ? 1 : problem_.covariates(rows[i], term - 1);
    }
    project(column, amounts);
    const double length = column.head(training_).norm();
    if (length == 0) continue;
    column /= length;
    ++basis_size_;
  }
}

template <class Scalar>
void TrainingSet<Scalar>::copy_genes(const std::vector<Index>& rows) {
  const MatrixView& x = problem_.x;
  columns_.resize(padded(samples_), x.cols + basis_size_);
  columns_.bottomRows(columns_.rows() - samples_).setZero();
  projections_.resize(basis_size_, x.cols);
  // A few columns at a time, so that a row-major source is read in whole cache lines.
  constexpr Index width = 8;
  core::Dense panel(samples_, width);
  for (Index first = 0; first < x.cols; first += width) {
    core::checkpoint();
    const Index count = std::min(width, x.cols - first);
    for (Index i = 0; i < samples_; ++i) {
      for (Index k = 0; k < count; ++k) panel(i, k) = x(rows[i], first + k);
    }
    for (Index k = 0; k < count; ++k) {
      project(panel.col(k), projections_.col(first + k));
      longest_gene_ = std::max(longest_gene_, panel.col(k).head(training_).norm());
      columns_.col(first + k).head(samples_) = panel.col(k).cast<Scalar>();
    }
  }
}

template <class Scalar>
void TrainingSet<Scalar>::copy_outcome(const std::vector<Index>& rows) {
  y_.resize(samples_);
  event_.setZero(samples_);
  for (Index i = 0; i < samples_; ++i) {
    y_[i] = problem_.y[rows[i]];
    if (problem_.family == Family::survival) event_[i] = problem_.event[rows[i]];
  }
  y_projection_.setZero(basis_size_);
  if (problem_.family == Family::continuous) {
    project(y_, y_projection_);
    first_unpenalized_ = basis_size_;
    return;
  }
  // The solver has one tolerance for all slopes, so these columns get the longest gene's length.
  first_unpenalized_ = problem_.family == Family::survival ? 1 : 0;
  for (Index k = first_unpenalized_; k < basis_size_; ++k) {
    columns_.col(problem_.x.cols + k - first_unpenalized_).head(samples_) =
        (longest_gene_ * basis_.col(k).head(samples_)).template cast<Scalar>();
  }
}

template <class Scalar>
bool TrainingSet<Scalar>::single_precision_resolves(double violation) const {
  const auto moderate = [](double length) { return length > 1e-8 && length < 1e8; };
  return moderate(longest_gene_) && moderate(solver_->slope_bound() / longest_gene_) &&
         violation / 2 >= kSlopeRounding<float> * solver_->slope_bound();
}

template <class Scalar>
Index TrainingSet<Scalar>::walk_path(VectorView l1, double l_graph, double l2, double tolerance,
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
    const double ratio = step > 1 ? gap(step) / gap(step - 1) : 0;
    if (step > 0) solver_->extrapolate(ratio <= 2 ? ratio : 0);
    const Penalty penalty{share * l1[order[step]] / 2, share * l_graph, share * l2};
    if (!solver_->solve(penalty, tolerance)) {
      ++unconverged;
      core::require(l_graph == 0 || bounded_along(problem_, solver_->coefficients()),
                    "the Laplacian must be positive semidefinite, but the fit found a direction "
                    "in which b'Lb is negative");
    }
    if (step == 0) path_start_ = solver_->coefficients();
    visit(order[step]);
  }
  return unconverged;
}

template <class Scalar>
double TrainingSet<Scalar>::held_out_deviance() {
  // Whole SIMD vectors, from the one that holds the first sample scored.
  const Index scored = predictor_.size(), first = (samples_ - scored) / 16 * 16;
  sums_.setZero(columns_.rows() - first);
  {
    ColumnSum<Scalar> sum(sums_.data(), sums_.size());
    for (const Index column : solver_->candidates()) {
      sum.add(solver_->coefficients()[column], &columns_(first, column));
    }
  }
  predictor_ = sums_.segment(samples_ - scored - first, scored).template cast<double>();
  const double deviance = 2 * scoring_loss_->evaluate(predictor_, residual_);
  return problem_.family == Family::survival ? deviance - solver_->deviance() : deviance;
}

template <class Scalar>
GracePath TrainingSet<Scalar>::fit_path(VectorView l1, double l_graph, double l2,
                                        double tolerance) {
  GracePath path;
  path.coefficients = Matrix(problem_.x.cols, l1.size);
  path.covariate_coefficients = Matrix(problem_.covariates.cols, l1.size);
  path.intercepts.resize(l1.size);
  path.deviances.resize(l1.size);
  path.unconverged =
      walk_path(l1, l_graph, l2, tolerance, [&](Index position) { store_fit(path, position); });
  return path;
}

template <class Scalar>
void TrainingSet<Scalar>::store_fit(GracePath& path, Index position) const {
  const Index genes = problem_.x.cols;
  core::Vector on_basis = y_projection_;
  for (const Index column : solver_->candidates()) {
    const double coefficient = solver_->coefficients()[column];
    if (column < genes) {
      path.coefficients(column, position) = coefficient;
      on_basis -= coefficient * projections_.col(column);
    } else {
      on_basis[first_unpenalized_ + column - genes] += longest_gene_ * coefficient;
    }
  }
  const core::Vector terms = basis_.bottomLeftCorner(basis_.cols(), basis_size_) * on_basis;
  path.intercepts[position] = problem_.family == Family::survival ? 0 : terms[0];
  for (Index term = 1; term < terms.size(); ++term) {
    path.covariate_coefficients(term - 1, position) = terms[term];
  }
  path.deviances[position] = solver_->deviance();
}

template class TrainingSet<float>;
template class TrainingSet<double>;

}  // namespace omicsieve::grace
