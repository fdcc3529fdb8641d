// The covariance V = θ₀ diag(noise) + Σ θⱼKⱼ, and the algebra that REML and the tests need of
// P = V⁻¹ - V⁻¹X(X'V⁻¹X)⁻¹X'V⁻¹. Components are indexed like θ, with the noise at 0.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "distributions/tails.hpp"
#include "linalg/lower_triangle.hpp"

namespace omicsieve::mixed {

/// Eigenvalues, leaving out the zeros that the covariates cause.
using NullForm = std::variant<linalg::Tridiagonal, distributions::Spectrum>;

class MixedModel {
 public:
  virtual ~MixedModel() = default;

  Index samples() const { return basis_.rows(); }
  Index degrees_of_freedom() const { return basis_.rows() - basis_.cols(); }
  Index components() const { return components_; }
  /// Orthonormal, spanning the intercept and the covariates. It stands for X.
  const linalg::Dense& basis() const { return basis_; }
  const linalg::Vector& noise() const { return noise_; }
  /// Each sample's relative noise variance, at first 1. It counts from the next factor().
  void set_noise(linalg::Vector noise) { noise_ = std::move(noise); }

  /// Kⱼ times the vector, a column for each component.
  virtual linalg::Dense times(linalg::ConstVectorRef vector) const = 0;
  /// times() of a column of the basis, which is worked out only once.
  linalg::Dense times_basis(Index column) const;
  /// tr(Kⱼ).
  virtual linalg::Vector plain_traces() const = 0;
  /// tr(Kⱼ Kₖ) among the kernels alone.
  virtual linalg::Dense plain_products() const = 0;

  /// Whether factor(), project(), times() and traces() work in single precision from the next
  /// factor() on, which the model may decline. Nothing else may be called meanwhile.
  virtual bool use_single_precision(bool /*wanted*/) { return false; }

  /// Moves to V(θ), on which all that follows depends. False if it is not positive definite.
  [[nodiscard]] virtual bool factor(linalg::ConstVectorRef variances) = 0;
  /// log|V| + log|X'V⁻¹X|.
  virtual double log_determinant() const = 0;
  /// P times the block.
  virtual linalg::Dense project(linalg::ConstDenseRef block) const = 0;
  /// diag(P).
  virtual linalg::Vector precisions() const = 0;
  /// tr(P Kⱼ).
  virtual linalg::Vector traces() const = 0;
  /// tr(P Kⱼ P Kₖ) among the listed components, in their order.
  virtual linalg::Dense information(const std::vector<Index>& listed) const = 0;
  /// The eigenvalues of PE for E = Σ weights[j] Kⱼ, which give the law of y'PEPy.
  virtual NullForm null_form(linalg::ConstVectorRef weights) const = 0;

 protected:
  MixedModel(linalg::Dense basis, Index kernels)
      : basis_(std::move(basis)),
        noise_(linalg::Vector::Ones(basis_.rows())),
        components_(kernels + 1) {}

 private:
  linalg::Dense basis_;
  linalg::Vector noise_;
  Index components_;
  mutable std::vector<linalg::Dense> times_basis_;
};

/// Works on the whole matrices, in time cubic in the number of samples.
std::unique_ptr<MixedModel> whole_model(std::vector<linalg::LowerTriangle> kernels,
                                        linalg::Dense basis);

/// Works on Kⱼ = FⱼFⱼ', in time linear in the number of samples.
std::unique_ptr<MixedModel> factored_model(const std::vector<linalg::Dense>& factors,
                                           linalg::Dense basis);

/// Whether factored_model() is the faster for factors with this many columns in all.
bool worth_factoring(Index samples, Index columns);

/// MixedModel::null_form() from V, of which the lower triangle is read, and the whole of E.
linalg::Tridiagonal whitened_form(linalg::Dense covariance, linalg::Dense contrast,
                                  linalg::Dense basis);

}  // namespace omicsieve::mixed
