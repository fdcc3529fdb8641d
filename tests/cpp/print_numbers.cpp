// Calls each area of the API on the files of a folder, for tests/test_embedding.py to compare.
#include <cstdio>
#include <omicsieve/omicsieve.hpp>

#include "read_numbers.hpp"

namespace osv = omicsieve;

void print(const char* name, const std::vector<double>& values) {
  std::printf("%s", name);
  for (const double value : values) std::printf(" %.17g", value);
  std::printf("\n");
}

int main(int, char** argv) {
  const std::string folder = argv[1];
  const Numbers x(folder + "/x"), y(folder + "/y"), first(folder + "/first"),
      second(folder + "/second");
  std::printf("%s\n", osv::instruction_set());

  // The network is a chain through the genes.
  osv::SparseMatrix chain{{0}, {}, {}};
  for (osv::Index gene = 0; gene < x.matrix().cols; ++gene) {
    if (gene > 0) chain.columns.push_back(gene - 1);
    if (gene + 1 < x.matrix().cols) chain.columns.push_back(gene + 1);
    chain.row_starts.push_back(static_cast<std::int64_t>(chain.columns.size()));
  }
  chain.values.assign(chain.columns.size(), 1);
  const osv::SparseMatrix laplacian = osv::normalized_laplacian(chain);

  osv::GraceProblem problem;
  problem.x = x.matrix();
  problem.y = y.values;
  problem.laplacian = laplacian;
  print("grace",
        osv::grace_path(problem, std::vector{40.0, 10.0}, 2, 1, {1e-9}).coefficients.values);

  osv::Outcome outcome;
  outcome.y = y.values;
  osv::DrawOptions draw;
  draw.laplacian = laplacian;
  const osv::KnockoffModel model(x.matrix());
  print("draw", osv::knockoff_draws(model, outcome, draw).statistics.values);
  print("knockoffs", model.sample().values);

  const osv::Matrix kernel = osv::gram_matrix(first.matrix());
  print("kirwls", osv::kirwls(kernel).centre.weights);
  print("reml", osv::reml(y.values, {kernel}).components);
  const osv::KernelTest test(y.values, {first.matrix(), second.matrix()});
  print("tests", {test.overall().log_p, test.composite(0b11).log_p});
  print("tail", osv::chi2_mixture_log_sf(std::vector{50.0}, std::vector{0.6, 0.3, 0.1}));
}
