#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "grace/training_set.hpp"
#include "omicsieve/grace.hpp"

namespace omicsieve {

GracePath grace_path(const GraceProblem& problem, VectorView l1, double l_graph, double l2,
                     const GraceOptions& options, const Control& control) {
  const core::CallScope scope(control);
  grace::check_problem(problem);
  grace::check_penalties(l1, "l1");
  grace::check_penalties({&l_graph, 1}, "l_graph");
  grace::check_penalties({&l2, 1}, "l2");
  grace::check_options(options);
  core::require_memory(8.0 * problem.x.cols * (l1.size + problem.x.rows), "the Grace path");

  GracePath path;
  path.coefficients = Matrix(problem.x.cols, l1.size);
  path.covariate_coefficients = Matrix(problem.covariates.cols, l1.size);
  path.intercepts.resize(l1.size);
  path.deviances.resize(l1.size);
  grace::TrainingSet samples(problem);
  path.unconverged = samples.walk_path(l1, l_graph, l2, options.tolerance,
                                       [&](Index position) { samples.store_fit(path, position); });
  return path;
}

double grace_largest_l1(const GraceProblem& problem, const Control& control) {
  const core::CallScope scope(control);
  grace::check_problem(problem);
  return grace::TrainingSet(problem).largest_l1();
}

}  // namespace omicsieve
