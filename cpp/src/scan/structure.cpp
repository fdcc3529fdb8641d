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

namespace {

Dense leading_columns(const Dense& factor, Index most) {
  return linalg::principal_columns(factor, [&](const linalg::Vector& rising) {
    return std::min<Index>(most, (rising.array() > 1e-9 * rising.sum()).count());
  });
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

// Genes share heavy tails: a sample that is far out in some is so in others, measured or not. Under
// a multivariate t law, the variance that the measured genes leave of another is linear in this sum
// of squares. Products of genes rest on the same samples.
linalg::Vector log_distances(Dense leads, const Dense& components, const study::Model& model) {
  linalg::project_out(components.colwise().normalized(), leads);
  return model.to_units.apply(leads).rowwise().squaredNorm().array().log1p();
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
    const Dense factor = genes > 1 ? leading_columns(leads, kStructureColumns) : Dense(samples, 0);
    // The edge of Marchenko and Pastur's law.
    const double edge = std::pow(std::sqrt(double(samples)) + std::sqrt(genes), 2);
    const Index above = (factor.colwise().squaredNorm().array() > edge).count();
    structure.components.push_back(factor.leftCols(std::min(above, most)));
    if (above == 0) continue;
    linalg::append_columns(pooled, factor / std::sqrt(genes));
    linalg::append_columns(structure.distances,
                           log_distances(leads, structure.components.back(), scan.plain.model()));
  }
  if (pooled.cols() > 0) {
    const Dense squares = squared_kernel(leading_columns(pooled, kStructureColumns));
    structure.unknown_causes =
        std::sqrt(double(samples)) * leading_columns(squares, kUnknownColumns).normalized();
  }
  return scan.structure.emplace(std::move(structure));
}

}  // namespace omicsieve::scanning
