// The draws that select() makes: knockoffs generated on demand have the right law, and no statistic
// can tell which copy is real. Both hold with and without factors.

#include "check.hpp"
#include "knockoffs/constants.hpp"
#include "knockoffs/lazy_draw.hpp"
#include "omicsieve/grace.hpp"
#include "selection/drawer.hpp"
#include "selection/genes.hpp"

namespace {

using namespace omicsieve;
using linalg::Dense;
using linalg::DenseF;
using linalg::VectorF;

constexpr Index kSamples = 80, kGenes = 60;

Dense normals(Index rows, Index cols, std::uint64_t stream) {
  Dense values(rows, cols);
  runtime::RandomStream(1, stream).fill_normal(values.data(), values.size());
  return values;
}

/// Genes in correlated pairs and, if asked, with factors that run through all of them.
Dense make_genes(bool factors) {
  Dense genes = normals(kSamples, kGenes, 0);
  for (Index gene = 1; gene < kGenes; gene += 2) genes.col(gene) += genes.col(gene - 1);
  if (factors) genes += 0.5 * normals(kSamples, 6, 1).lazyProduct(normals(6, kGenes, 3));
  return genes;
}

knockoffs::Model make_model(const Dense& genes, const KnockoffOptions& options = {}) {
  return {MatrixView::column_major(genes.data(), kSamples, kGenes),
          knockoffs::covariate_basis({}, kSamples), options};
}

/// Each gene is joined to the next.
SparseMatrix chain_laplacian() {
  SparseMatrix adjacency{{0}, {}, {}};
  for (Index gene = 0; gene < kGenes; ++gene) {
    if (gene > 0) adjacency.columns.push_back(gene - 1);
    if (gene + 1 < kGenes) adjacency.columns.push_back(gene + 1);
    adjacency.row_starts.push_back(adjacency.columns.size());
  }
  adjacency.values.assign(adjacency.columns.size(), 1);
  return normalized_laplacian(adjacency);
}

/// The screen in 8 bits loses none, even of columns whose rounding errors all point one way.
void strong_pairs_are_those_of_exact_products(Index rows, double threshold) {
  constexpr Index kColumns = 203;
  Dense values = normals(rows, kColumns, 4);
  for (Index j = 1; j < kColumns; ++j) values.col(j) += 0.01 * (j % 97) * values.col(j - 1);
  values.middleCols(60, 20) = (values.middleCols(60, 20).array() > 1.5).cast<double>() - 0.07;
  values.col(100) = values.col(101) = Dense::Ones(rows, 1);
  DenseF columns = values.colwise().normalized().cast<float>();
  columns.col(5).setZero();

  const DenseF exact = columns.transpose().lazyProduct(columns).cwiseAbs();
  Index expected = 0;
  for (Index j = 0; j < kColumns; ++j) {
    expected +=
        std::min((exact.col(j).head(j).array() > threshold).count(), knockoffs::kPairsPerGene);
  }
  const std::vector<knockoffs::Pair> pairs = knockoffs::strong_pairs(columns, threshold);
  CHECK(expected > 50 && static_cast<Index>(pairs.size()) == expected);
  for (const knockoffs::Pair& pair : pairs) {
    CHECK(std::abs(pair.strength - exact(pair.first, pair.second)) < 1e-5);
  }
}

void knockoffs_on_demand_have_the_law_of_those_drawn_at_once(Index count, Index group_size,
                                                             bool factors) {
  std::vector<std::int64_t> groups(kGenes);
  for (Index gene = 0; gene < kGenes; ++gene) groups[gene] = gene / group_size;
  KnockoffOptions options;
  options.groups = groups;
  const knockoffs::Model model = make_model(make_genes(factors), options);
  CHECK((model.factors() > 0) == factors);
  const knockoffs::Sampler& sampler = model.sampler(count);
  const knockoffs::Sampler::Means means = sampler.means(model.residuals());
  const VectorF direction = model.residuals().col(0).normalized();

  // Second moments of two like genes' knockoffs: along one direction, and along all of them.
  constexpr int kDraws = 4000;
  Dense along[2], overall[2];
  for (int way = 0; way < 2; ++way) {
    along[way] = overall[way] = Dense::Zero(2 * count, 2 * count);
    for (int at = 0; at < kDraws; ++at) {
      const runtime::RandomStream stream(way, at);
      DenseF pair(means.rows, 2 * count), products(count, kGenes);
      if (way == 0) {
        sampler.draw(means, stream, [&](Index gene, linalg::ConstDenseFRef drawn) {
          if (gene < 2) pair.middleCols(gene * count, count) = drawn.topRows(means.rows);
        });
      } else {
        knockoffs::LazyDraw draw(sampler, means, stream);
        draw.products(direction, model.residuals().transpose() * direction, products);
        pair.leftCols(count) = draw.knockoffs(0);
        const VectorF next = direction + pair.col(0);
        draw.products(next, model.residuals().transpose() * next, products);
        pair.rightCols(count) = draw.knockoffs(1);
        CHECK((pair.rightCols(count).transpose() * next - products.col(1)).norm() < 1e-4);
      }
      const linalg::Vector scores = (pair.transpose() * direction).cast<double>();
      along[way] += scores.lazyProduct(scores.transpose());
      overall[way] += pair.transpose().lazyProduct(pair).cast<double>();
    }
  }
  CHECK((along[0] - along[1]).norm() < 0.06 * along[0].norm());
  CHECK((overall[0] - overall[1]).norm() < 0.02 * overall[0].norm());
}

class FixedCopies final : public selection::Copies {
 public:
  FixedCopies(DenseF columns, Index count) : columns_(std::move(columns)), count_(count) {}
  Index count() const override { return count_; }
  void products(const VectorF& direction, DenseF& result) override {
    result = VectorF(columns_.transpose() * direction).reshaped(count_, kGenes);
  }
  DenseF columns(Index gene) override { return columns_.middleCols(gene * count_, count_); }
  Eigen::Map<DenseF> all(const Prepare& prepare) override {
    prepare(columns_);
    return {columns_.data(), columns_.rows(), columns_.cols()};
  }

 private:
  DenseF columns_;
  Index count_;
};

/// Nothing is sorted: the copies stay where they are, and the model is told that others are real.
void a_swap_turns_a_win_into_a_loss_and_changes_nothing_else(Index count, bool binary,
                                                             bool factors) {
  const Dense genes = make_genes(factors);
  knockoffs::Model model = make_model(genes);
  CHECK((model.factors() > 0) == factors);
  linalg::Vector y = genes.leftCols(4).rowwise().sum() - genes.col(20) + normals(kSamples, 1, 2);
  if (binary) y = (y.array() > 0).cast<double>();
  const study::Model null = selection::fit_outcome(study_of({y.data(), kSamples}), false);

  const knockoffs::Sampler& sampler = model.sampler(count);
  const Index rows = model.residuals().rows();
  DenseF columns(model.coordinates.rows(), kGenes * (count + 1));
  sampler.draw(sampler.means(model.residuals()), {3, 0}, [&](Index gene, const auto& drawn) {
    auto own = columns.middleCols(gene * (count + 1), count + 1);
    own.colwise() = model.coordinates.col(gene);
    own.bottomRightCorner(rows, count) = drawn.topRows(rows);
  });
  std::vector<Index> real(kGenes, 0);
  const SparseMatrix laplacian = chain_laplacian();
  const auto statistics = [&] {
    FixedCopies copies(columns, count + 1);
    const selection::Problem problem(model, null, laplacian);
    const auto statistic = selection::make_statistic(problem, count);
    return selection::judge(*statistic, copies, model.groups, real, {4, 0}).statistics;
  };

  const linalg::Vector before = statistics();
  for (Index gene = 0; gene < kGenes; gene += 2) {
    real[gene] = 1;
    model.coordinates.col(gene) = columns.col(gene * (count + 1) + 1);
  }
  const linalg::Vector after = statistics();
  CHECK(before.cwiseAbs() == after.cwiseAbs());
  CHECK(before.cwiseAbs().maxCoeff() > 0);
  for (Index gene = 0; gene < kGenes; ++gene) {
    if (gene % 2 == 1) CHECK(after[gene] == before[gene]);
    if (gene % 2 == 0 && (before[gene] > 0 || count == 1)) CHECK(after[gene] == -before[gene]);
  }
}

}  // namespace

int main() {
  for (const Index rows : {63, 130, 501}) {
    for (const double threshold : {0.1, 0.45})
      strong_pairs_are_those_of_exact_products(rows, threshold);
  }
  for (const Index count : {1, 3}) {
    for (const Index size : {1, 2}) {
      knockoffs_on_demand_have_the_law_of_those_drawn_at_once(count, size, size == 1);
    }
  }
  for (const Index count : {1, 2, 5}) {
    for (const bool binary : {false, true}) {
      for (const bool factors : {false, true}) {
        a_swap_turns_a_win_into_a_loss_and_changes_nothing_else(count, binary, factors);
      }
    }
  }
  return failures != 0;
}
