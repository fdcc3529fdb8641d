// The score test of every gene against one response. See docs/methods/markers.md.
#pragma once

#include <vector>

#include "distributions/correlation.hpp"
#include "study/gene_scores.hpp"

namespace omicsieve::study {

/// An entry for each gene. With z for its whitened scores less their part in the basis, and e for
/// the errors:
struct GeneTests {
  linalg::Vector scores;   ///< z'e.
  linalg::Vector squares;  ///< z'z, or 0 for a gene that cannot be tested.
  linalg::Vector z_scores, p_values;
  distributions::CorrelationTest law;

  /// Tests every gene or, if `screened`, only those whose p-value could be at most `level`. The
  /// others get a z-score of 0, and their score and square in single precision. Tied genes are
  /// checked by resampling if their p-value is at most `level`.
  GeneTests(const GeneScores& genes, const Response& response, double level, bool screened);

  /// Tests these genes, whether or not the screen passed them.
  void test(const GeneScores& genes, const Response& response, const std::vector<Index>& which);

  Index tested() const { return (squares.array() > 0).count(); }

 private:
  std::vector<Index> screen(const GeneScores& genes, const Response& response);

  double level_;
};

/// z, for some columns with a row for each unit.
linalg::Dense adjusted_columns(const Response& response, linalg::Dense columns);

}  // namespace omicsieve::study
