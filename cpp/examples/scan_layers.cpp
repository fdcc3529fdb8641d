// Prints the ten best tuples of one to three layers, in which each column is a gene.
#include <cmath>
#include <csignal>
#include <deque>
#include <iostream>
#include <omicsieve/scan.hpp>

#include "read_numbers.hpp"

namespace osv = omicsieve;

namespace {
volatile std::sig_atomic_t interrupted = 0;
}

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: scan_layers OUTCOME LAYER [LAYER [LAYER]]");
  const Numbers y(argv[1]);
  std::deque<Numbers> files;  // The layers borrow these, and a deque never moves them.
  std::vector<osv::ScanLayer> layers;
  for (int i = 2; i < argc; ++i) {
    layers.push_back(osv::layer_of_columns(files.emplace_back(argv[i]).matrix()));
  }

  std::signal(SIGINT, [](int) { interrupted = 1; });
  osv::Control control;
  control.cancel = [] { return interrupted != 0; };

  osv::ScanOptions options;
  options.top = 10;
  const osv::ScanResult result = osv::scan(y.values, layers, {}, options, control);

  std::cerr << result.tests << " tests\n";
  std::cout.precision(12);
  auto gene = result.hits.best.tuples.begin();
  for (const double log_p : result.hits.best.log_p) {
    for (std::size_t layer = 0; layer < layers.size(); ++layer) std::cout << *gene++ << '\t';
    std::cout << std::exp(log_p) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
