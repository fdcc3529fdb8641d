#include <cmath>

#include "linalg/dense.hpp"
#include "selection/statistic.hpp"

namespace omicsieve::selection {
namespace {

class GraceCoefficients final : public Statistic {
 public:
  explicit GraceCoefficients(const Problem& problem) : problem_(problem) {}

  double bytes_per_entry() const override { return 24; }

  Importance weigh(Copies& copies, runtime::RandomStream stream) const override {
    const knockoffs::Model& model = problem_.genes;
    const Index samples = model.samples(), count = copies.count();
    linalg::Dense columns = linalg::Dense::Zero(samples, count * model.genes());
    const Index rows = model.coordinates.rows();
    columns.bottomRows(rows) = copies.all([](linalg::DenseFRef) {}).topRows(rows).cast<double>();
    for (auto column : columns.colwise()) column = std::sqrt(samples - 1.0) * column.normalized();
    model.to_samples(columns);

    Importance importance;
    for (const study::Response& response : problem_.outcome.responses) {
      const linalg::Dense coefficients = fit(columns, count, response, stream.bits());
      importance.add({coefficients.cwiseAbs(), coefficients.colwise().sum() / unit(response),
                      problem_.network.empty() ? 0.0 : 1.0},
                     problem_.outcome.responses.size());
    }
    return importance;
  }

 private:
  linalg::Dense fit(const linalg::Dense& columns, Index count, const study::Response& response,
                    std::uint64_t fold_seed) const {
    constexpr double kTolerance = 1e-3;
    const linalg::Dense& basis = problem_.genes.basis;
    const Index samples = basis.rows();
    GraceProblem grace;
    grace.x = MatrixView::column_major(columns.data(), samples, columns.cols());
    grace.y = {response.y.data(), response.y.size()};
    grace.family = response.family;
    grace.event = {response.event.data(), response.event.size()};
    grace.covariates = MatrixView::column_major(basis.data() + samples, samples, basis.cols() - 1);
    grace.intercept = response.family != Family::survival;
    grace.laplacian = problem_.network.laplacian();
    grace.copies = count;
    const GraceCrossValidation best =
        grace_cross_validate(grace, *problem_.cross_validation,
                             grace_folds(grace, problem_.folds, fold_seed), {kTolerance});
    return linalg::Dense::Map(best.path.coefficients.values.data() + best.best_l1 * columns.cols(),
                              count, problem_.genes.genes());
  }

  static double unit(const study::Response& response) {
    if (response.family != Family::continuous) return 1;
    return response.fit.residuals.norm() / std::sqrt(response.y.size() - 1.0);
  }

  const Problem& problem_;
};

}  // namespace

std::unique_ptr<Statistic> grace_coefficients(const Problem& problem) {
  return std::make_unique<GraceCoefficients>(problem);
}

}  // namespace omicsieve::selection
