#include "scan/screen.hpp"

#include <utility>

namespace omicsieve::scanning {

namespace {

constexpr double rung_ratio = 1.5;

double rung_cut(int rung) { return loosest_log_cut * std::pow(rung_ratio, rung); }

// Slightly below the normal quantile.
double normal_critical_value(double log_cut) {
  constexpr double four_pi = 12.566370614359172;
  return std::sqrt(-2 * log_cut - std::log(-four_pi * log_cut));
}

}  // namespace

Screen::Screen(const variance::NullModel& null, Index genes) : reference_(null), genes_(genes) {
  if (null.method != Method::paper) return;
  // The paper's moments allow for the intercept alone.
  reference_.basis = null.basis.leftCols(1);
  reference_.moment_weights = variance::spherical_weights(reference_.freedom());
}

void Screen::learn(GeneId gene, std::optional<variance::NullLaw> law) {
  genes_[gene] = {true, std::move(law), {}};
}

BoundTerms Screen::terms(GeneId id, double log_cut) {
  GeneLaw& gene = genes_[id];
  if (!gene.law) return {};
  const double normal = normal_critical_value(log_cut) * gene.law->deviation();
  // The tail of the paper's two-moment fit can shorten as terms are added, down to the normal one.
  double critical = normal;
  if (reference_.method != Method::paper) {
    const auto at = [&](int rung) {
      const auto [entry, is_new] = gene.critical_values.try_emplace(rung);
      if (is_new) entry->second = gene.law->critical_value(rung_cut(rung));
      return entry->second;
    };
    const int rung = static_cast<int>(std::log(log_cut / loosest_log_cut) / std::log(rung_ratio));
    const double along = (log_cut / rung_cut(rung) - 1) / (rung_ratio - 1);
    critical = at(rung) + along * (at(rung + 1) - at(rung));
  }
  // Noise moves a long tail half as far as it would move a normal one.
  const double noise = std::pow(std::min(critical, normal), 2) / 2;
  return {static_cast<float>(critical * critical - noise), static_cast<float>(noise)};
}

}  // namespace omicsieve::scanning
