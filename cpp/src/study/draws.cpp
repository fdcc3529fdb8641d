// New outcomes from the null model, by the conditional permutation of Berrett, Wang, Barber and
// Samworth. It keeps the number of cases and of events, and is a free shuffle without covariates.
#include "study/draws.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/dense.hpp"
#include "study/constants.hpp"
#include "study/residuals.hpp"
#include "study/rules.hpp"
#include "study/variances.hpp"

namespace omicsieve::study {

using linalg::Vector;

namespace {

struct Process {
  std::unique_ptr<OutcomeFamily> family;
  Vector predictor;
};

// For each unit, whose outcome it gets. Pairs swap with the odds that the processes give them.
std::vector<Index> conditional_order(const std::vector<Process>& processes,
                                     runtime::RandomStream& stream) {
  const Index size = processes.front().predictor.size();
  std::vector<Index> order(size), pairs(size);
  std::iota(order.begin(), order.end(), Index{0});
  std::iota(pairs.begin(), pairs.end(), Index{0});
  for (int round = 0; round < kSwapRounds; ++round) {
    stream.shuffle(pairs.data(), size);
    for (Index k = 0; k + 1 < size; k += 2) {
      const Index a = pairs[k], b = pairs[k + 1];
      double log_odds = 0;
      for (const auto& [family, predictor] : processes) {
        log_odds += family->log_likelihood(order[a], predictor[b]) +
                    family->log_likelihood(order[b], predictor[a]) -
                    family->log_likelihood(order[a], predictor[a]) -
                    family->log_likelihood(order[b], predictor[b]);
      }
      if (stream.uniform() * (1 + std::exp(-log_odds)) < 1) std::swap(order[a], order[b]);
    }
  }
  return order;
}

}  // namespace

Response draw_response(const Response& response, runtime::RandomStream stream) {
  Response drawn = response;
  if (response.family == Family::continuous) {
    stream.shuffle(drawn.errors.data(), drawn.errors.size());
    drawn.errors = off_basis(response.basis, drawn.errors);
    return drawn;
  }
  const Index size = response.y.size();
  std::vector<Process> processes;
  processes.push_back({response.likelihood(), {}});
  // Censoring follows the covariates too, with a hazard of its own.
  auto censoring =
      rules_of(response.family)
          .censoring({response.y.data(), size}, {response.event.data(), response.event.size()});
  if (censoring) processes.push_back({std::move(censoring), {}});
  for (Process& process : processes)
    process.predictor = shrunken_predictor(*process.family, response.design_basis);

  const std::vector<Index> order = conditional_order(processes, stream);
  for (Index i = 0; i < size; ++i) drawn.y[i] = response.y[order[i]];
  for (Index i = 0; i < drawn.event.size(); ++i) drawn.event[i] = response.event[order[i]];
  drawn.fit = fit_columns(*drawn.likelihood(), response.design_basis);
  if (!response.whitening.is_diagonal()) {
    drawn.whitening = RowMap::scaling(response.scales);
    drawn.basis = linalg::orthonormal_basis(drawn.whitening.apply(response.design_basis));
  }
  drawn.errors = off_basis(drawn.basis, drawn.fit.residuals.cwiseQuotient(response.scales));
  return drawn;
}

Vector draw_errors(const Response& response, runtime::RandomStream stream) {
  return off_basis(response.basis, draw_response(response, stream).errors);
}

}  // namespace omicsieve::study
