// What the API owes a C++ caller: checked arguments, progress and cancellation.
#include <limits>
#include <omicsieve/omicsieve.hpp>
#include <random>
#include <stdexcept>
#include <thread>

#include "check.hpp"

namespace osv = omicsieve;

namespace {

osv::Matrix normal(osv::Index rows, osv::Index cols) {
  static std::mt19937_64 engine(1);
  osv::Matrix matrix(rows, cols);
  for (double& value : matrix.values) value = std::normal_distribution<>()(engine);
  return matrix;
}

using Analysis = void (*)(osv::MatrixView x, osv::VectorView y, const osv::Control& control);

void path(osv::MatrixView x, osv::VectorView y, const osv::Control& control) {
  osv::GraceProblem problem;
  problem.x = x;
  problem.y = y;
  osv::grace_path(problem, std::vector{10.0, 5.0}, 0, 1, {}, control);
}

void draws(osv::MatrixView x, osv::VectorView y, const osv::Control& control) {
  osv::Outcome outcome;
  outcome.y = y;
  osv::DrawOptions options;
  options.knockoffs = {1, 2, 5};
  osv::knockoff_draws(osv::KnockoffModel(x), outcome, options, control);
}

void variance_components(osv::MatrixView x, osv::VectorView y, const osv::Control& control) {
  osv::reml(y, {osv::kirwls(osv::gram_matrix(x)).centered}, {}, {}, control);
}

void composite(osv::MatrixView x, osv::VectorView y, const osv::Control& control) {
  osv::KernelTest(y, {x, normal(x.rows, 2)}).composite(0b11, control);
}

void scan(osv::MatrixView x, osv::VectorView y, const osv::Control& control) {
  osv::scan(y, {osv::layer_of_columns(x), osv::layer_of_columns(x)}, {}, {}, control);
}

// So many pairs go through the product screen, whose arithmetic differs between processors.
void test_a_screened_scan_finds_a_product() {
  const osv::Matrix left = normal(101, 500), right = normal(101, 600);
  std::vector<double> y = normal(101, 1).values;
  for (osv::Index i = 0; i < left.rows; ++i) y.data()[i] += 1.5 * left(i, 77) * right(i, 345);
  osv::ScanOptions options;
  options.test = osv::ScanTest::composite;
  options.top = 2;
  options.sample = options.details = 0;
  const osv::TupleTests best =
      osv::scan(y, {osv::layer_of_columns(left), osv::layer_of_columns(right)}, {}, options)
          .hits.best;
  CHECK(best.tuples.size() >= 2 && best.tuples[0] == 77 && best.tuples[1] == 345);
}

}  // namespace

int main() {
  const osv::Matrix x = normal(40, 6);
  const std::vector<double> y = normal(40, 1).values;
  osv::Matrix infinite = x;
  infinite(3, 2) = std::numeric_limits<double>::infinity();
  std::vector<double> missing = y;
  missing[7] = std::numeric_limits<double>::quiet_NaN();
  osv::Control cancelling;
  cancelling.cancel = [] { return true; };

  for (const Analysis analysis : {path, draws, variance_components, composite, scan}) {
    const auto refuses = [&](osv::MatrixView genes, osv::VectorView outcome) {
      return throws<std::invalid_argument>([&] { analysis(genes, outcome, {}); });
    };
    CHECK(refuses(infinite, y));
    CHECK(refuses(x, missing));
    CHECK(refuses(x, {y.data(), 39}));
    CHECK(refuses(x, {nullptr, 40}));
    CHECK(refuses(osv::MatrixView::column_major(nullptr, 40, 6), y));
    CHECK(throws<osv::Cancelled>([&] { analysis(x, y, cancelling); }));
    CHECK(!refuses(x, y));
  }

  for (const Analysis analysis : {draws, scan}) {
    bool finished = false;
    osv::Control control;
    control.progress = [&, caller = std::this_thread::get_id()](auto done, auto total) {
      CHECK(done <= total && std::this_thread::get_id() == caller);
      finished = done == total;
    };
    analysis(x, y, control);
    CHECK(finished);
  }
  test_a_screened_scan_finds_a_product();
  return failures != 0;
}
