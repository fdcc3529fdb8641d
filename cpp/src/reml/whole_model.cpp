#include <optional>
#include <utility>

#include "linalg/dense.hpp"
#include "reml/mixed_model.hpp"
#include "runtime/parallel.hpp"

namespace omicsieve::mixed {

using linalg::Dense;
using linalg::LowerTriangle;
using linalg::Op;
using linalg::Side;
using linalg::Vector;

namespace {

// The kernels and P in one precision, with what each step of REML asks of them.
template <class T>
struct Matrices {
  using Triangle = linalg::Triangle<T>;
  using Columns = typename Triangle::Columns;

  std::vector<Triangle> kernels;
  Triangle projection;

  Index count() const { return static_cast<Index>(kernels.size()); }

  Triangle assemble(linalg::ConstVectorRef weights, const Vector& noise) const {
    Triangle sum = Triangle::sum(kernels, weights.tail(count()));
    sum.diagonal() += (weights[0] * noise).template cast<T>();
    return sum;
  }

  // Returns log|V| + log|X'V⁻¹X|.
  std::optional<double> factor(linalg::ConstVectorRef variances, const Vector& noise,
                               const Dense& basis) {
    projection = assemble(variances, noise);
    const std::optional<double> log_determinant = projection.invert();
    if (!log_determinant) return std::nullopt;
    Dense weighted = project(basis);
    Dense normal = linalg::product(basis, Op::transpose, weighted, Op::none);
    if (!linalg::cholesky(normal)) return std::nullopt;
    linalg::solve_triangular(normal, Side::right, Op::transpose, weighted);
    const Columns root = weighted.template cast<T>();
    projection.subtract(root, root);
    return *log_determinant + linalg::log_determinant(normal);
  }

  Dense project(linalg::ConstDenseRef block) const {
    return projection.times(Columns(block.template cast<T>())).template cast<double>();
  }

  Dense times(linalg::ConstVectorRef vector, const Vector& noise) const {
    const Columns column = vector.template cast<T>();
    Dense products(vector.size(), count() + 1);
    products.col(0) = noise.cwiseProduct(vector);
    runtime::parallel_columns(kernels.front().values().size(), count(), [&](Index j) {
      products.col(j + 1) = kernels.data()[j].times(column).template cast<double>();
    });
    return products;
  }

  Vector traces(const Vector& noise) const {
    Vector traces = Vector::Zero(count() + 1);
    for (Index i = 0; i < noise.size(); ++i) traces[0] += noise[i] * *projection.from_diagonal(i);
    traces.tail(count()) = Triangle::inner_products(kernels, {&projection, 1});
    return traces;
  }
};

// An offset far below rounding keeps a nearly diagonal kernel, and its factor, clear of subnormal
// numbers, which are slow.
linalg::LowerTriangleF rounded(const LowerTriangle& kernel) {
  const double offset = 1e-9 * kernel.trace() / static_cast<double>(kernel.size());
  linalg::LowerTriangleF copy(kernel.size());
  runtime::parallel_columns(kernel.size(), kernel.size(), [&](Index j) {
    copy.column(j) = (kernel.column(j).array() + offset).cast<float>();
  });
  return copy;
}

class WholeModel : public MixedModel {
 public:
  WholeModel(std::vector<LowerTriangle> kernels, Dense basis)
      : MixedModel(std::move(basis), static_cast<Index>(kernels.size())),
        exact_{std::move(kernels), {}} {}

  Dense times(linalg::ConstVectorRef vector) const override {
    return rough_ ? rough_->times(vector, noise()) : exact_.times(vector, noise());
  }

  Vector plain_traces() const override {
    Vector traces(components());
    traces[0] = noise().sum();
    for (Index j = 1; j < components(); ++j) traces[j] = kernel(j).trace();
    return traces;
  }

  Dense plain_products() const override {
    return LowerTriangle::inner_products(exact_.kernels, exact_.kernels);
  }

  bool use_single_precision(bool wanted) override {
    rough_.reset();
    if (!wanted) return false;
    rough_.emplace();
    for (const LowerTriangle& exact : exact_.kernels) rough_->kernels.push_back(rounded(exact));
    return true;
  }

  bool factor(linalg::ConstVectorRef variances) override {
    variances_ = variances;
    const std::optional<double> log_determinant = rough_
                                                      ? rough_->factor(variances, noise(), basis())
                                                      : exact_.factor(variances, noise(), basis());
    log_determinant_ = log_determinant.value_or(0);
    return log_determinant.has_value();
  }

  double log_determinant() const override { return log_determinant_; }

  Dense project(linalg::ConstDenseRef block) const override {
    return rough_ ? rough_->project(block) : exact_.project(block);
  }

  Vector precisions() const override {
    Vector diagonal(samples());
    for (Index i = 0; i < samples(); ++i) diagonal[i] = *exact_.projection.from_diagonal(i);
    return diagonal;
  }

  Vector traces() const override {
    return rough_ ? rough_->traces(noise()) : exact_.traces(noise());
  }

  Dense information(const std::vector<Index>& listed) const override {
    const auto count = static_cast<Index>(listed.size());
    const Dense projection = exact_.projection.whole();
    Dense result(count, count);
    std::vector<Dense> projected;
    for (Index j = 0; j < count; ++j) {
      if (const Index component = listed.data()[j]; component == 0) {
        projected.emplace_back(projection * noise().asDiagonal());
      } else {
        projected.push_back(
            linalg::product(projection, Op::none, kernel(component).whole(), Op::none));
      }
      const Dense transposed = projected.back().transpose();
      for (Index k = 0; k <= j; ++k) {
        result(j, k) = transposed.cwiseProduct(projected.data()[k]).sum();
      }
    }
    linalg::mirror_lower(result);
    return result;
  }

  NullForm null_form(linalg::ConstVectorRef weights) const override {
    return whitened_form(exact_.assemble(variances_, noise()).whole(),
                         exact_.assemble(weights, noise()).whole(), basis());
  }

 private:
  const LowerTriangle& kernel(Index component) const {
    return exact_.kernels.data()[component - 1];
  }

  Matrices<double> exact_;
  std::optional<Matrices<float>> rough_;
  Vector variances_;
  double log_determinant_ = 0;
};

}  // namespace

std::unique_ptr<MixedModel> whole_model(std::vector<LowerTriangle> kernels, Dense basis) {
  return std::make_unique<WholeModel>(std::move(kernels), std::move(basis));
}

}  // namespace omicsieve::mixed
