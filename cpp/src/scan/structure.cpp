// What the genes of a scan have in common, as subtypes, ancestry or co-expression give it.
#include <algorithm>
#include <cmath>

#include "linalg/columns.hpp"
#include "linalg/dense.hpp"
#include "linalg/spectral.hpp"
#include "scan/constants.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

using linalg::Dense;
using linalg::Op;

namespace {

// The leading columns of a factor of FF', which are orthogonal and fall in length.
Dense leading_factor(const Dense& factor, Index most) {
  const bool is_wide = factor.cols() > factor.rows();
  const linalg::Eigensystem system = linalg::leading_eigensystem(
      linalg::gram(factor, is_wide ? Op::none : Op::transpose), [&](const linalg::Vector& rising) {
        return std::min<Index>(most, (rising.array() > 1e-9 * rising.sum()).count());
      });
  const Dense rising = is_wide ? system.vectors * system.values.cwiseSqrt().asDiagonal()
                               : linalg::product(factor, Op::none, system.vectors, Op::none);
  return rising.rowwise().reverse();
}

// Of evenly spaced genes.
Dense leads_of(Scan& scan, int layer) {
  std::vector<GeneId> genes = scan.testable_genes(layer);
  std::sort(genes.begin(), genes.end());
  const Index count = std::min(Index(genes.size()), kStructureGenes);
  std::vector<GeneId> chosen;
  for (Index k = 0; k < count; ++k) chosen.push_back(genes[k * Index(genes.size()) / count]);
  scan.directions.load(chosen);
  std::vector<Term> leads;
  for (const GeneId gene : chosen) leads.push_back(scan.directions.lead_term(Tuple(gene)));
  return term_columns(leads, scan.source.samples());
}

// A gene that was not measured is taken as normal, with the covariance K = FF' of the others across
// the samples. What its effect has beyond a line then starts with the covariance K∘K. This is a
// factor of that, centred.
Dense squared_kernel(const Dense& factor) {
  Dense products(factor.rows(), factor.cols() * (factor.cols() + 1) / 2);
  for (Index a = 0, next = 0; a < factor.cols(); ++a) {
    for (Index b = 0; b <= a; ++b, ++next) {
      products.col(next) =
          (a == b ? 1 : std::sqrt(2.0)) * factor.col(a).cwiseProduct(factor.col(b));
    }
  }
  return products.rowwise() - products.colwise().mean();
}

}  // namespace

const BroadStructure& broad_structure(Scan& scan) {
  if (scan.structure) return *scan.structure;
  BroadStructure structure;
  const Index samples = scan.source.samples();
  const Index most = std::min(kMostComponents, scan.plain.model().units() / kSamplesPerComponent);
  Dense pooled(samples, 0);
  for (int layer = 0; layer < scan.source.layers(); ++layer) {
    const Dense leads = leads_of(scan, layer);
    const auto genes = double(leads.cols());
    const Dense factor = genes > 1 ? leading_factor(leads, kStructureColumns) : Dense(samples, 0);
    // The edge of Marchenko and Pastur's law.
    const double edge = std::pow(std::sqrt(double(samples)) + std::sqrt(genes), 2);
    const Index above = (factor.colwise().squaredNorm().array() > edge).count();
    structure.components.push_back(factor.leftCols(std::min(above, most)));
    if (above > 0) linalg::append_columns(pooled, factor / std::sqrt(genes));
  }
  if (pooled.cols() > 0) {
    const Dense squares = squared_kernel(leading_factor(pooled, kStructureColumns));
    structure.unknown_causes =
        std::sqrt(double(samples)) * leading_factor(squares, kUnknownColumns).normalized();
  }
  return scan.structure.emplace(std::move(structure));
}

}  // namespace omicsieve::scanning
