// What the overall test makes of a gene and of the outcome.
#pragma once

#include <string>
#include <vector>

#include "omicsieve/export.hpp"
#include "omicsieve/kernels.hpp"

namespace omicsieve {

struct PreparedGene {
  Matrix kernel;  ///< Weighted, centred and scaled. Empty if the gene is untestable.
  std::vector<double> sample_weights;
  std::string untestable;  ///< The reason, or empty.
};

OMICSIEVE_API PreparedGene prepare_gene(MatrixView features, const Kernel& kernel = {},
                                        Method method = Method::robust,
                                        const Control& control = {});

struct OutcomeScores {
  /// Of unit length, orthogonal to the covariates, and zero where the weight is.
  std::vector<double> scores;
  std::vector<double> sample_weights;
};

/// The intercept is added to `covariates`.
OMICSIEVE_API OutcomeScores outcome_scores(VectorView y, MatrixView covariates = {},
                                           Method method = Method::robust);

}  // namespace omicsieve
