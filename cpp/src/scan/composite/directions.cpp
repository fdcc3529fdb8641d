#include "scan/composite/directions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "linalg/spectral.hpp"
#include "scan/constants.hpp"
#include "scan/lanes.hpp"

namespace omicsieve::scanning {

using linalg::Dense;
using linalg::Op;
using linalg::Vector;

double Directions::breadth() const {
  return count() == 0 ? 0 : std::accumulate(priorities.begin(), priorities.end(), 0.0);
}

Directions directions_of(const kernels::GeneFactors& gene) {
  if (gene.untestable) return {};
  const auto samples = static_cast<double>(gene.lead.size());
  Dense rest = gene.kernel.leftCols(std::min(gene.kernel.cols(), kMostDirections + 1));
  const double largest = rest.col(0).squaredNorm() / samples;
  for (Index j = 0; j < rest.cols(); ++j) {
    rest.col(j) -= gene.lead * (gene.lead.dot(rest.col(j)) / samples);
  }
  const linalg::Eigensystem system = linalg::eigensystem(linalg::gram(rest, Op::transpose));

  Directions directions;
  directions.priorities = {static_cast<float>(std::sqrt(largest))};
  Dense columns(gene.lead.size(), kMostDirections);
  columns.col(0) = gene.lead;
  for (Index j = rest.cols(); j-- > 0 && directions.count() < kMostDirections;) {
    const double share = system.values[j] / samples, priority = share / std::sqrt(largest);
    if (!(priority >= kLeastPriority)) break;
    columns.col(directions.count()) = rest * system.vectors.col(j) / std::sqrt(share);
    directions.priorities.push_back(static_cast<float>(priority));
  }
  directions.columns = padded_floats(columns.leftCols(directions.count()));
  directions.spread = directions.columns.rowwise().squaredNorm() / float(directions.count());
  return directions;
}

Term Term::times(const Directions& gene, int direction) const {
  Term longer = *this;
  longer.factors[longer.order++] = gene.column(direction);
  longer.priority *= gene.priorities[direction];
  return longer;
}

void Term::write(float* out, Index length) const {
  using Column = Eigen::Map<const Eigen::ArrayXf>;
  Eigen::Map<Eigen::ArrayXf> product(out, length);
  product = Column(factors[0], length);
  for (int k = 1; k < order; ++k) product *= Column(factors[k], length);
}

void DirectionStore::load(std::vector<GeneId> genes) {
  std::sort(genes.begin(), genes.end());
  genes.erase(std::unique(genes.begin(), genes.end()), genes.end());
  std::vector<Tuple> missing;
  for (const GeneId gene : genes) {
    if (directions_[gene].count() == 0) missing.emplace_back(gene);
  }
  factors_.for_each(missing, [&](Index k) {
    directions_[missing[k][0]] = directions_of(factors_[missing[k][0]].factors);
  });
}

bool DirectionStore::covers(const Tuple& tuple) const {
  return std::all_of(tuple.begin(), tuple.end(),
                     [&](GeneId gene) { return directions_[gene].count() > 0; });
}

std::vector<Term> DirectionStore::terms(const Tuple& tuple) const {
  std::vector<Term> terms(1);
  for (const GeneId id : tuple) {
    const Directions& gene = directions_[id];
    std::vector<Term> longer;
    for (const Term& term : terms) {
      for (int direction = 0; direction < gene.count(); ++direction) {
        const Term next = term.times(gene, direction);
        if (!longer.empty() && next.priority < kLeastPriority) break;
        longer.push_back(next);
      }
    }
    terms = std::move(longer);
  }
  return terms;
}

Term DirectionStore::lead_term(const Tuple& tuple) const {
  Term term;
  for (const GeneId gene : tuple) term = term.times(directions_[gene], 0);
  return term;
}

Dense term_columns(const std::vector<Term>& terms, Index samples) {
  linalg::DenseF columns(samples, Index(terms.size()));
  for (Index j = 0; j < columns.cols(); ++j) terms[j].write(columns.col(j).data(), samples);
  return columns.cast<double>();
}

}  // namespace omicsieve::scanning
