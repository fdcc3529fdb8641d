#include "kernels/gene_factors.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/constants.hpp"
#include "kernels/gene_kernel.hpp"
#include "linalg/spectral.hpp"
#include "study/residuals.hpp"

namespace omicsieve::kernels {

using linalg::Dense;
using linalg::Vector;

namespace {

// The eigenvectors that lack at most the share `lost` of the squared norm, times their roots.
Dense leading_columns(const Gram& gram, Index most, double lost) {
  const auto count = [&](const Vector& rising) {
    Index kept = 0;
    const double enough = lost * rising.squaredNorm();
    while (kept < most && rising.head(rising.size() - kept).squaredNorm() > enough) ++kept;
    return kept;
  };
  if (!gram.is_factored()) return linalg::leading_factor(gram.matrix(), count);
  const Dense& factor = gram.values();
  return factor.cols() == 1 ? factor : linalg::principal_columns(factor, count);
}

// Centred, with a mean diagonal of 1.
Gram unit_kernel(Dense factor) {
  factor.rowwise() -= factor.colwise().mean();
  factor *= std::sqrt(static_cast<double>(factor.rows())) / factor.norm();
  return Gram::factored(std::move(factor));
}

Dense straight_lines(Dense features) {
  features.rowwise() -= features.colwise().mean();
  for (Index j = 0; j < features.cols(); ++j) {
    features.col(j) *= varies(features.col(j)) ? 1 / features.col(j).stableNorm() : 0;
  }
  return leading_columns(unit_kernel(std::move(features)), kFewFeatures, kLostByGene);
}

// The eigenfunctions of Brownian motion along each source's ranks are cos(πkr) / k.
Dense rough_kernel(const Dense& sources) {
  constexpr double pi = 3.14159265358979323846;
  Dense cosines(sources.rows(), kCosines * sources.cols());
  for (Index j = 0; j < sources.cols(); ++j) {
    const Eigen::ArrayXd first = (pi * study::quantile_ranks(sources.col(j)).array()).cos();
    Eigen::ArrayXd before = Eigen::ArrayXd::Ones(first.size()), current = first;
    for (Index k = 0; k < kCosines; ++k) {
      cosines.col(j * kCosines + k) = current / static_cast<double>(k + 1);
      before = 2 * first * current - before;
      before.swap(current);
    }
  }
  constexpr double rounding = 1e-12;
  const Index most = kCosines + 2 * (sources.cols() - 1);
  return leading_columns(unit_kernel(std::move(cosines)), most, rounding);
}

}  // namespace

GeneFactors gene_factors(linalg::ConstDenseRef features, const Kernel& kernel) {
  GeneKernel whole = gene_kernel(features, kernel, Method::robust, Storage::truncated);
  GeneFactors gene;
  gene.sample_weights = std::move(whole.sample_weights);
  gene.untestable = whole.untestable;
  if (gene.untestable) return gene;
  gene.kernel = leading_columns(whole.gram, kMostGeneColumns, kLostByGene);
  if (whole.kind != KernelKind::gaussian) {
    gene.lead = unit_kernel(gene.kernel.leftCols(1)).values();
    return gene;
  }
  gene.lead = unit_kernel(leading_columns(whole.linear, 1, 0)).values();
  gene.lines = straight_lines(features);
  // The lead of one feature would repeat it.
  const Index own = features.cols() <= kFewFeatures ? features.cols() : 0;
  Dense sources(features.rows(), own + (own != 1));
  sources.leftCols(own) = features.leftCols(own);
  // In single precision, equal samples stay tied.
  if (own != 1) sources.col(own) = gene.lead.cast<float>().cast<double>();
  gene.steps = rough_kernel(sources);
  return gene;
}

}  // namespace omicsieve::kernels
