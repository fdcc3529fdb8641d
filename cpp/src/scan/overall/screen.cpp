#include "scan/overall/screen.hpp"

#include <limits>
#include <utility>

#include "linalg/dense.hpp"
#include "scan/constants.hpp"

namespace omicsieve::scanning {

namespace {

// Critical values are found at cuts that rise by this ratio, and are straight between.
constexpr double kRungRatio = 1.5;

double rung_cut(int rung) { return kLoosestLogCut * std::pow(kRungRatio, rung); }

}  // namespace

Screen::Screen(const association::NullModel& null, Index genes) : reference_(null), genes_(genes) {
  if (null.method != Method::paper) return;
  // The paper's moments allow for the intercept alone.
  reference_.basis = null.basis.leftCols(1);
  reference_.moment_weights = distributions::spherical_weights(reference_.freedom());
}

void Screen::learn(GeneId gene, std::optional<association::NullLaw> law) {
  genes_[gene] = {true, std::move(law), {}, {}};
}

BoundTerms Screen::terms(GeneId id, double log_cut) {
  GeneLaw& gene = genes_[id];
  if (!gene.law) return {};
  const double normal = distributions::far_normal_quantile(log_cut) * gene.law->deviation();
  // The tail of the paper's two-moment fit can shorten as terms are added, down to the normal one.
  double critical = normal;
  if (reference_.method != Method::paper) {
    const auto at = [&](int rung) {
      const auto [entry, is_new] = gene.critical_values.try_emplace(rung);
      if (is_new) entry->second = gene.law->critical_value(rung_cut(rung));
      return entry->second;
    };
    const int rung = static_cast<int>(std::log(log_cut / kLoosestLogCut) / std::log(kRungRatio));
    const double along = (log_cut / rung_cut(rung) - 1) / (kRungRatio - 1);
    critical = at(rung) + along * (at(rung + 1) - at(rung));
  }
  // Noise moves a long tail half as far as it would move a normal one.
  const double noise = std::pow(std::min(critical, normal), 2) / 2;
  return {static_cast<float>(critical * critical - noise), static_cast<float>(noise)};
}

bool Screen::has_second_tier(double log_p) const {
  return log_p < kSecondTierFrom && reference_.method != Method::paper &&
         reference_.freedom() > 4 * kMostGenes * kLeadingRank;
}

void Screen::learn_leading_part(GeneId id, const kernels::Gram& kernel) {
  GeneLaw& gene = genes_[id];
  if (!gene.law || gene.leading.factor.size() > 0) return;
  gene.leading = association::leading_part(*association::QuadraticForm::of(reference_, {&kernel}),
                                           kLeadingRank);
}

double Screen::least_log_p(const Tuple& tuple, double statistic) const {
  linalg::Dense factors(reference_.units(), tuple.size() * kLeadingRank);
  Index width = 0;
  double rest = 0, variance = 0;
  for (const GeneId gene : tuple) {
    const association::LeadingPart& part = genes_[gene].leading;
    if (part.factor.size() == 0) return -std::numeric_limits<double>::infinity();
    factors.middleCols(width, part.factor.cols()) = part.factor;
    width += part.factor.cols();
    rest += part.rest;
    const linalg::Vector parts = part.factor.rowwise().squaredNorm();
    variance = std::fmax(variance, reference_.deviations.cwiseAbs2().dot(parts) / parts.sum());
  }
  distributions::Spectrum spectrum{linalg::Vector::Constant(width + 1, rest),
                                   linalg::Vector::Ones(width + 1)};
  spectrum.values.head(width) +=
      linalg::eigenvalues(linalg::gram(factors.leftCols(width), linalg::Op::transpose));
  spectrum.counts[width] = static_cast<double>(reference_.freedom() - width);
  const association::Stretch stretch{reference_.uses_diagonal ? 0 : spectrum.values.maxCoeff(),
                                     variance};
  return association::NullLaw::least_log_p(
      reference_.method,
      least_log_ratio_tail(spectrum, stretch.apply(statistic / kSecondTierMargin)));
}

}  // namespace omicsieve::scanning
