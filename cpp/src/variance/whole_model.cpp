#include "core/dense.hpp"
#include "variance/low_rank.hpp"
#include "variance/mixed_model.hpp"

namespace omicsieve::variance {

using core::Dense;
using core::Op;
using core::Side;
using core::Vector;

namespace {

class WholeModel : public MixedModel {
 public:
  WholeModel(KernelStack kernels, Dense basis)
      : MixedModel(std::move(basis), kernels.count()), kernels_(std::move(kernels)) {}

  Dense times(core::ConstVectorRef vector) const override {
    Dense products(samples(), components());
    products << noise().cwiseProduct(vector), kernels_.times(vector);
    return products;
  }

  Vector plain_traces() const override {
    Vector traces(components());
    traces << noise().sum(), kernels_.diagonals().colwise().sum().transpose();
    return traces;
  }

  Dense plain_products() const override { return kernels_.inner_products(); }

  bool factor(core::ConstVectorRef variances) override {
    variances_ = variances;
    assemble(variances, projection_);
    if (!core::cholesky(projection_)) return false;
    log_determinant_ = core::log_determinant(projection_);
    core::invert_cholesky(projection_);
    Dense weighted = core::product(projection_, Op::none, basis(), Op::none);
    Dense normal = core::product(basis(), Op::transpose, weighted, Op::none);
    if (!core::cholesky(normal)) return false;
    log_determinant_ += core::log_determinant(normal);
    core::solve_triangular(normal, Side::right, Op::transpose, weighted);
    core::gemm(weighted, Op::none, weighted, Op::transpose, projection_, -1, 1);
    return true;
  }

  double log_determinant() const override { return log_determinant_; }

  Dense project(core::ConstDenseRef block) const override {
    return core::product(projection_, Op::none, block, Op::none);
  }

  Vector precisions() const override { return projection_.diagonal(); }

  Vector traces() const override {
    Vector traces(components());
    traces << projection_.diagonal().dot(noise()), kernels_.traces(projection_);
    return traces;
  }

  Information information() const override {
    Information result{Dense(components(), components()), Dense(samples(), components())};
    std::vector<Dense> projected(static_cast<std::size_t>(components()));
    Dense scratch;
    for (Index j = 0; j < components(); ++j) {
      Dense& own = projected.data()[j];
      if (j == 0) {
        own = projection_ * noise().asDiagonal();
      } else {
        kernels_.unpack(j - 1, scratch);
        own = project(scratch);
      }
      scratch = own.transpose();
      result.diagonals.col(j) = scratch.cwiseProduct(projection_).colwise().sum();
      for (Index k = 0; k <= j; ++k) {
        result.traces(j, k) = scratch.cwiseProduct(projected.data()[k]).sum();
      }
    }
    core::mirror_lower(result.traces);
    return result;
  }

  Vector sandwich_diagonal(core::ConstVectorRef diagonal) const override {
    Vector result(samples());
    for (Index j = 0; j < samples(); ++j) result[j] = projection_.col(j).cwiseAbs2().dot(diagonal);
    return result;
  }

  NullForm null_form(const Contrast& contrast) const override {
    Dense lower;
    assemble(variances_, lower);
    static_cast<void>(core::cholesky(lower));  // It succeeded in factor().
    return whitened_form(lower, basis(), whole(contrast));
  }

  double cubed_sum(const Contrast& contrast, core::ConstVectorRef scales) const override {
    const Dense sandwich = core::product(project(whole(contrast)), Op::none, projection_, Op::none);
    double sum = 0;
    for (Index j = 0; j < samples(); ++j) {
      sum += scales[j] * (sandwich.col(j).array().cube() * scales.array()).sum();
    }
    return sum;
  }

 private:
  // The lower triangle alone.
  void assemble(core::ConstVectorRef weights, Dense& sum) const {
    kernels_.combine(weights.tail(kernels_.count()), sum);
    sum.diagonal() += weights[0] * noise();
  }

  Dense whole(const Contrast& contrast) const {
    Dense sum;
    assemble(contrast.weights, sum);
    sum.diagonal() += contrast.diagonal;
    core::mirror_lower(sum);
    return sum;
  }

  KernelStack kernels_;
  Vector variances_;
  Dense projection_;
  double log_determinant_ = 0;
};

}  // namespace

std::unique_ptr<MixedModel> whole_model(KernelStack kernels, Dense basis) {
  return std::make_unique<WholeModel>(std::move(kernels), std::move(basis));
}

core::Tridiagonal whitened_form(const Dense& lower, Dense basis, Dense contrast) {
  core::solve_triangular(lower, Side::right, Op::transpose, contrast);
  core::solve_triangular(lower, Side::left, Op::none, contrast);
  core::solve_triangular(lower, Side::left, Op::none, basis);
  return restricted_form(std::move(contrast), std::move(basis));
}

}  // namespace omicsieve::variance
