// The core's internals, which Python cannot reach. Products are checked against plain loops, and
// everything else by its defining equation, at sizes on both sides of each blocking limit.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <thread>
#include <vector>

#include "check.hpp"
#include "distributions/tails.hpp"
#include "linalg/dense.hpp"
#include "linalg/lower_triangle.hpp"
#include "linalg/spectral.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

using namespace omicsieve;
using namespace omicsieve::linalg;
using namespace omicsieve::runtime;

namespace {

Dense normal(Index rows, Index cols) {
  static RandomStream stream(1, 0);
  Dense matrix(rows, cols);
  stream.fill_normal(matrix.data(), matrix.size());
  return matrix;
}

bool close(const Dense& actual, const Dense& expected, double tolerance = 1e-11) {
  return (actual - expected).norm() <= tolerance * expected.norm();
}

Dense times(const Dense& a, const Dense& b) { return product(a, Op::none, b, Op::none); }

Dense lower_only(Dense a) {
  a.triangularView<Eigen::StrictlyUpper>().setConstant(std::numeric_limits<double>::quiet_NaN());
  return a;
}

void test_products(Index rows, Index depth) {
  const Dense a = normal(rows, depth), transposed = a.transpose(), probe = normal(rows, 1);
  const Dense inner = transposed.lazyProduct(probe), expected = a.lazyProduct(inner);
  for (const Dense& square :
       {times(a, transposed), product(transposed, Op::transpose, a, Op::transpose),
        gram(a, Op::none), gram(transposed, Op::transpose)}) {
    CHECK(close(square.lazyProduct(probe), expected));
  }
}

void test_cholesky(Index n) {
  const Dense identity = Dense::Identity(n, n);
  const Dense a = gram(normal(n, 40), Op::none) + 10 * identity;
  Dense lower = lower_only(a);
  CHECK(cholesky(lower));
  CHECK(close(gram(lower, Op::none), a));

  for (const Op op : {Op::none, Op::transpose}) {
    for (const Index count : {1, 37, 770}) {
      const Dense b = normal(n, count);
      Dense left = b, right = b.transpose();
      solve_triangular(lower_only(lower), Side::left, op, left);
      solve_triangular(lower_only(lower), Side::right, op, right);
      CHECK(close(product(lower, op, left, Op::none), b));
      CHECK(close(product(right, Op::none, lower, op), b.transpose()));
    }
  }

  const Dense probe = normal(n, 2);
  invert_cholesky(lower);
  CHECK(close(times(lower, times(a, probe)), probe));

  Dense indefinite = a;
  indefinite(n - 1, n - 1) = -1;
  CHECK(!cholesky(indefinite));
}

template <class T>
void test_triangle(Index n, double tolerance) {
  const auto packed = [n](const Dense& a) {
    return Triangle<T>(MatrixView::column_major(a.data(), n, n));
  };
  const auto agree = [&](const Eigen::MatrixX<T>& actual, const Dense& expected) {
    return close(actual.template cast<double>(), expected, tolerance);
  };
  const Dense root = normal(n, 5), probe = normal(n, 2), identity = Dense::Identity(n, n);
  const Dense low = gram(root, Op::none), a = low + 10 * identity;
  const std::vector<Triangle<T>> terms{packed(low), packed(identity)};
  Triangle<T> sum = Triangle<T>::sum(terms, Eigen::Vector2d(1, 10));
  CHECK(agree(sum.whole(), a));
  CHECK(agree(sum.times(Eigen::MatrixX<T>(probe.cast<T>())), times(a, probe)));
  const Dense traces = Eigen::Vector2d(low.cwiseProduct(a).sum(), a.trace());
  CHECK(close(Triangle<T>::inner_products(terms, {&sum, 1}), traces, tolerance));

  Triangle<T> inverse = sum;
  Dense lower = a;
  CHECK(cholesky(lower));
  CHECK(std::abs(inverse.invert().value() / log_determinant(lower) - 1) < tolerance);
  CHECK(agree(inverse.times(Eigen::MatrixX<T>(times(a, probe).cast<T>())), probe));

  const Eigen::MatrixX<T> rounded = root.cast<T>();
  CHECK(agree(sum.subtract(rounded, rounded), Dense::Constant(n, 1, 100)));
  CHECK(agree(sum.whole(), 10 * identity));
  CHECK(!packed(-a).invert());
}

void test_eigensystem(const Dense& a) {
  const Index n = a.rows();
  for (const Index count : {n, n / 3}) {
    const Eigensystem found =
        leading_eigensystem(lower_only(a), [&](const Vector&) { return count; });
    const Dense scaled = found.vectors * found.values.asDiagonal();
    CHECK((times(a, found.vectors) - scaled).norm() <= 1e-11 * a.norm());
    CHECK(close(gram(found.vectors, Op::transpose), Dense::Identity(count, count)));
    CHECK(close(found.values, eigenvalues(a).tail(count)));
    CHECK(std::is_sorted(found.values.begin(), found.values.end()));
  }
}

void test_normals() {
  const Dense sample = normal(1 << 19, 2);
  const double size = static_cast<double>(sample.size());
  for (const double cut : {-3.5, -2.0, -0.5, 0.0, 0.3, 1.0, 3.0}) {
    const double expected = 0.5 * std::erfc(cut / std::sqrt(2.0));
    const double observed = static_cast<double>((sample.array() > cut).count()) / size;
    CHECK(std::abs(observed - expected) < 4 * std::sqrt(expected * (1 - expected) / size));
  }
  // Lag 32 pairs the two values that share a radius.
  const Vector values = sample.reshaped(), squares = values.array().square() - 1;
  for (const Index lag : {1, 32, 64}) {
    const Index count = values.size() - lag;
    CHECK(std::abs(values.head(count).dot(values.tail(count))) < 4 * std::sqrt(size));
    CHECK(std::abs(squares.head(count).dot(squares.tail(count))) < 8 * std::sqrt(size));
  }
  CHECK(RandomStream(1, 2).bits() == RandomStream(1, 2).bits());
  CHECK(RandomStream(1, 2).bits() != RandomStream(2, 1).bits());
}

void test_parallel_for(int threads) {
  Control control;
  control.threads = threads;
  std::int64_t reported = 0;
  std::atomic<bool> cancel{false};
  control.progress = [&](std::int64_t done, std::int64_t) { reported = done; };
  control.cancel = [&] { return cancel.load(); };
  const CallScope scope(control);

  std::atomic<Index> sum{0};
  expect_work(100);
  parallel_for(100, [&](Index task) {
    parallel_for(2, [&](Index) { sum += task; });
    report_work();
  });
  CHECK(sum == 9900);
  CHECK(reported == 100);
  CHECK(throws<std::domain_error>([] {
    parallel_for(100, [](Index task) {
      if (task == 50) throw std::domain_error("from a worker");
    });
  }));
  CHECK(throws<Cancelled>([&] {
    parallel_for(4, [&](Index) {
      parallel_for(4, [&](Index) {
        for (cancel = true;;) checkpoint();
      });
    });
  }));
}

// The inner tasks wait for each other, so the loop ends only if the idle thread takes one.
void test_idle_threads_join_inner_loops() {
  const CallScope scope({2, {}, {}});
  if (thread_count() < 2) return;
  for (Index busy = 0; busy < 20; ++busy) {
    std::atomic<int> arrived{0};
    CHECK(throws<std::domain_error>([&] {
      parallel_for(2, [&](Index task) {
        if (task != busy % 2) return;
        parallel_for(2, [&](Index inner) {
          for (++arrived; arrived < 2;) std::this_thread::yield();
          if (inner == 1) throw std::domain_error("from an inner loop");
        });
      });
    }));
  }
}

void test_the_screens_tail_is_a_close_bound() {
  for (const Index count : {1, 2, 5, 9}) {
    for (const double rest : {12.0, 100.0, 3000.0}) {
      distributions::Spectrum spectrum{normal(count + 1, 1).cwiseAbs2(), Vector::Ones(count + 1)};
      spectrum.values[count] = -spectrum.values.head(count).sum() / rest;
      spectrum.counts[count] = rest;
      for (const double share : {0.001, 0.01, 0.1, 0.5, 0.99}) {
        const double ratio = share * spectrum.values.maxCoeff();
        const double truth = distributions::log_ratio_tail(spectrum, ratio);
        const double bound = distributions::least_log_ratio_tail(spectrum, ratio);
        CHECK(bound <= truth && (truth > -3 || bound > truth - 0.5));
      }
    }
  }
}

}  // namespace

int main() {
  test_the_screens_tail_is_a_close_bound();
  test_normals();
  test_parallel_for(1);
  test_parallel_for(2);
  test_idle_threads_join_inner_loops();
  const CallScope scope({});
  for (const Index n : {1, 2, 7, 16, 33, 108, 750}) {
    test_products(n, 3);
    test_products(n, 270);
    test_cholesky(n);
    test_triangle<double>(n, 1e-11);
    test_triangle<float>(n, 1e-4);
  }
  test_cholesky(1500);               // Halved twice.
  test_triangle<float>(1010, 1e-4);  // Shared among threads.
  for (const Index n : {1, 2, 9, 64, 210}) {
    const Dense square = normal(n, n);
    test_eigensystem(square + square.transpose());
    test_eigensystem(1e-30 * gram(normal(n, 3), Op::none));
    test_eigensystem(Dense::Identity(n, n) + Dense::Ones(n, n));
    test_eigensystem(Dense::Zero(n, n));
  }
  return failures != 0;
}
