// A skewed gene and a skewed outcome, such as a rare mutation and a rare disease, meet by chance in
// a few samples far more often than a Gaussian knockoff does. So does a gene that varies most in
// the samples whose outcome is least certain. Such a gene's score is discounted to the one that a
// Gaussian gene would reach as often.
#pragma once

#include <vector>

#include "knockoffs/model.hpp"
#include "study/model.hpp"

namespace omicsieve::selection {

struct Tails {
  double skewness = 0;
  double kurtosis = 0;  ///< In excess of a Gaussian's, and at least 0.
  double spread = 1;    ///< A gene's score has this standard deviation, which is at least 1.
};

/// Of centred values.
Tails shape_of(linalg::ConstVectorRef centred);

/// Of a centred gene, as it meets these responses.
Tails gene_shape(linalg::ConstVectorRef gene, const std::vector<study::Response>& responses);
/// The same for each of the damped genes.
std::vector<Tails> gene_shapes(const knockoffs::Model& model,
                               const std::vector<study::Response>& responses);

/// The Gaussian score that is as rare as `score` between a gene and independent noise of these
/// shapes. It has the same sign, and is never the larger in size.
double gaussian_score(double score, Tails gene, Tails noise, Index samples);

}  // namespace omicsieve::selection
