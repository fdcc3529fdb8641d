// Each gene by itself.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "association/overall/overall.hpp"
#include "runtime/parallel.hpp"
#include "scan/composite/projected_score.hpp"
#include "scan/constants.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

namespace {

// A composite scan of many genes would spend most of its time on their own tests, so there a
// p-value that chance alone would give one of them is left as the projected score has it.
void describe_factors(Scan& scan, const std::vector<GeneId>& genes,
                      std::vector<GeneSummary>& summaries) {
  scan.directions.load(genes);
  const ProjectedScore projected(scan.plain.model(), scan.directions);
  runtime::parallel_for(Index(genes.size()), [&](Index k) {
    GeneSummary& summary = summaries[k];
    if (!summary.untestable.empty()) return;
    const Tuple gene(genes[k]);
    summary.place = -scan.directions[genes[k]].breadth();
    summary.marginal_log_p = projected.interaction_log_p(gene);
    if (scan.source.genes() <= kFewGenes ||
        summary.marginal_log_p <= -std::log(double(scan.source.genes()))) {
      summary.marginal_log_p = test_tuple(scan.plain, ScanTest::overall, scan.factors, gene);
    }
  });
}

void describe_kernels(Scan& scan, const std::vector<GeneId>& genes,
                      std::vector<GeneSummary>& summaries) {
  runtime::parallel_for(Index(genes.size()), [&](Index k) {
    GeneSummary& summary = summaries[k];
    if (!summary.untestable.empty()) return;
    summary.marginal_log_p =
        scan.bounded ? scan.bounded->learn(genes[k])
                     : test_tuple(scan.plain, scan.options.test, scan.kernels, Tuple(genes[k]));
    // The strongest genes come first, and so do the hits that tighten the cut of `top`.
    summary.place = std::fmin(summary.marginal_log_p, 1);
  });
}

// The largest squared score of a straight line in one feature.
double best_line(const linalg::Dense& features, const study::Model& model) {
  const study::Response& response = model.response();
  const linalg::Dense lines = model.whiten(features.rowwise() - features.colwise().mean());
  double best = 0;
  for (Index j = 0; j < lines.cols(); ++j) {
    const double score = lines.col(j).dot(response.errors);
    best = std::fmax(best, score * score / (response.dispersion * lines.col(j).squaredNorm()));
  }
  return best;
}

// A few samples with a true effect and a few with shared data errors look alike, so where the
// classical test finds a gene and the robust one has under half of that evidence, both are given.
void find_fragile(Scan& scan, const std::vector<GeneId>& genes,
                  std::vector<GeneSummary>& summaries) {
  const double log_cut = std::log(kSignificance / double(scan.source.genes()));
  const bool has_outliers = scan.plain.null().weights.minCoeff() < 1;
  std::optional<association::NullModel> classical;
  for (std::size_t k = 0; k < genes.size(); ++k) {
    GeneSummary& summary = summaries[k];
    const bool is_doubted = has_outliers || !summary.downweighted.empty();
    if (!is_doubted || summary.marginal_log_p <= log_cut || summary.features == 0) continue;
    runtime::checkpoint();
    const Gene gene = scan.source.read(genes[k]);
    const linalg::Dense features = linalg::to_dense(gene.features);
    if (!(best_line(features, scan.plain.model()) > -log_cut)) continue;
    const kernels::GeneKernel plain =
        kernels::gene_kernel(features, gene.kernel, Method::classical, kernels::Storage::compact);
    if (plain.untestable) continue;
    if (!classical) classical = association::fit_null_model(scan.plain.model(), Method::classical);
    const double log_p = association::OverallTester(*classical, {&plain.gram})
                             .test(classical->scores, log_cut)
                             .log_p;
    if (log_p <= log_cut && !(summary.marginal_log_p <= log_p / 2)) summary.classical_log_p = log_p;
  }
}

}  // namespace

std::vector<GeneSummary> describe_genes(Scan& scan, GeneId first, Index count) {
  std::vector<GeneId> genes(count);
  std::iota(genes.begin(), genes.end(), first);
  scan.store().load(genes);
  std::vector<GeneSummary> summaries;
  for (const GeneId id : genes) {
    const StoredGene& gene = scan.store()[id];
    const char* reason = gene.kernel.untestable;
    summaries.push_back(
        {reason ? reason : "", gene.kernel.kind, gene.feature_count, kMissing, {}, kMissing, 0});
    for (Index i = 0; !reason && i < gene.kernel.sample_weights.size(); ++i) {
      if (gene.kernel.sample_weights[i] < 1) summaries.back().downweighted.push_back(i);
    }
  }
  if (scan.design.form == GeneForm::factors) {
    describe_factors(scan, genes, summaries);
  } else {
    describe_kernels(scan, genes, summaries);
  }
  if (scan.options.method == Method::robust) find_fragile(scan, genes, summaries);
  return summaries;
}

}  // namespace omicsieve::scanning
