// Prints the genes that most of 25 knockoff draws select at a false discovery rate of 0.1.
#include <iostream>
#include <omicsieve/selection.hpp>

#include "read_numbers.hpp"

namespace osv = omicsieve;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: select_genes EXPRESSION OUTCOME");
  const Numbers expression(argv[1]), y(argv[2]);

  osv::Control control;
  control.progress = [](std::int64_t done, std::int64_t total) {
    std::cerr << '\r' << 100 * done / total << '%' << (done == total ? "\n" : "");
  };

  const osv::KnockoffModel model(expression.matrix());
  osv::Outcome outcome;
  outcome.y = y.values;
  osv::DrawOptions options;
  options.fdr = 0.1;
  options.knockoffs.assign(25, 2);  // Two knockoffs a gene in each draw.
  const osv::Draws draws = osv::knockoff_draws(model, outcome, options, control);

  for (osv::Index gene = 0; gene < draws.statistics.rows; ++gene) {
    osv::Index votes = 0;
    for (osv::Index draw = 0; draw < draws.statistics.cols; ++draw) {
      votes += draws.statistics(gene, draw) >= draws.thresholds[draw];
    }
    if (2 * votes > draws.statistics.cols) std::cout << gene << '\t' << votes << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
