// The covariance V = θ₀ diag(noise) + Σ θⱼKⱼ, and the algebra that REML and the tests need of
// P = V⁻¹ - V⁻¹X(X'V⁻¹X)⁻¹X'V⁻¹. Components are indexed like θ, with the noise at 0.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "variance/kernel_stack.hpp"
#include "variance/tails.hpp"

namespace omicsieve::variance {

struct Information {
  core::Dense traces;     ///< tr(P Kⱼ P Kₖ).
  core::Dense diagonals;  ///< diag(P Kⱼ P), a column for each component.
};

/// E = Σ weights[j] Kⱼ + diag(diagonal), for the statistic y'PEPy.
struct Contrast {
  core::Vector weights;
  core::Vector diagonal;
};

/// Eigenvalues, leaving out the zeros that the covariates cause.
using NullForm = std::variant<core::Tridiagonal, Spectrum>;

class MixedModel {
 public:
  virtual ~MixedModel() = default;

  Index samples() const { return basis_.rows(); }
  Index degrees_of_freedom() const { return basis_.rows() - basis_.cols(); }
  Index components() const { return components_; }
  /// Orthonormal, spanning the intercept and the covariates. It stands for X.
  const core::Dense& basis() const { return basis_; }
  const core::Vector& noise() const { return noise_; }
  /// Each sample's relative noise variance, at first 1. It counts from the next factor().
  void set_noise(core::Vector noise) { noise_ = std::move(noise); }

  /// Kⱼ times the vector, a column for each component.
  virtual core::Dense times(core::ConstVectorRef vector) const = 0;
  /// tr(Kⱼ).
  virtual core::Vector plain_traces() const = 0;
  /// tr(Kⱼ Kₖ) among the kernels alone.
  virtual core::Dense plain_products() const = 0;

  /// Moves to V(θ), on which all that follows depends. False if it is not positive definite.
  [[nodiscard]] virtual bool factor(core::ConstVectorRef variances) = 0;
  /// log|V| + log|X'V⁻¹X|.
  virtual double log_determinant() const = 0;
  /// P times the block.
  virtual core::Dense project(core::ConstDenseRef block) const = 0;
  /// diag(P).
  virtual core::Vector precisions() const = 0;
  /// tr(P Kⱼ).
  virtual core::Vector traces() const = 0;
  /// Among the listed components, in their order.
  virtual Information information(const std::vector<Index>& listed) const = 0;
  /// For each column, the d that makes diag(P diag(d) P) equal to it.
  virtual core::Dense match_diagonals(core::Dense diagonals) const = 0;
  /// The eigenvalues of PEP V(variances), which give the law of y'PEPy under those variances.
  /// Their θ₀ must be the one that was factored.
  virtual NullForm null_form(const Contrast& contrast, core::ConstVectorRef variances) const = 0;

 protected:
  MixedModel(core::Dense basis, Index kernels)
      : basis_(std::move(basis)),
        noise_(core::Vector::Ones(basis_.rows())),
        components_(kernels + 1) {}

 private:
  core::Dense basis_;
  core::Vector noise_;
  Index components_;
};

/// Works on the whole matrices, in time cubic in the number of samples.
std::unique_ptr<MixedModel> whole_model(KernelStack kernels, core::Dense basis);

/// Works on Kⱼ = FⱼFⱼ', in time linear in the number of samples.
std::unique_ptr<MixedModel> factored_model(const std::vector<core::Dense>& factors,
                                           core::Dense basis);

/// Whether factored_model() is the faster for factors with this many columns in all.
bool worth_factoring(Index samples, Index columns);

/// Turns V, of which the lower triangle is read, into P. Returns log|V| + log|X'V⁻¹X|, or nothing
/// if V is not positive definite.
std::optional<double> make_projection(core::Dense& covariance, core::ConstDenseRef basis);

/// MixedModel::null_form() from whole matrices. Only the lower triangle of `covariance` is read.
core::Tridiagonal sandwich_form(const core::Dense& projection, const core::Dense& contrast,
                                core::Dense covariance, core::Dense basis);

}  // namespace omicsieve::variance
