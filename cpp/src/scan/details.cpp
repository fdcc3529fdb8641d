// What the leading hits are made of.
#include <algorithm>

#include "runtime/parallel.hpp"
#include "scan/constants.hpp"
#include "scan/scan.hpp"

namespace omicsieve::scanning {

using linalg::Dense;

HitDetails detail_hits(Scan& scan, const std::vector<Hit>& hits) {
  const Index count = std::min(scan.options.details, static_cast<Index>(hits.size()));
  const std::vector<Tuple> tuples = tuples_of({hits.begin(), hits.begin() + count});
  Matrix blank(count, Index{1} << scan.design.order);
  std::fill(blank.values.begin(), blank.values.end(), kMissing);
  HitDetails details{{}, {}, blank, blank};
  for (Index k = 0; k < count; ++k) details.overall_log_p.push_back(hits[k].log_p);
  details.composite_log_p = details.overall_log_p;

  const ScanTest own = scan.options.test;
  if (own != ScanTest::overall) {
    scan.kernels.for_each(tuples, [&](Index k) {
      details.overall_log_p[k] = test_tuple(scan.plain, ScanTest::overall, scan.kernels, tuples[k]);
    });
  }
  if (scan.design.order == 1) details.composite_log_p = details.overall_log_p;
  const bool has_classes = scan.plain.model().responses.size() > 1;
  const bool is_robust = scan.options.method == Method::robust;
  const auto is_testable = [](const GeneStore& store, const Tuple& tuple) {
    return std::none_of(tuple.begin(), tuple.end(),
                        [&](GeneId gene) { return store[gene].kernel.untestable; });
  };
  if (own == ScanTest::overall && scan.design.order > 1) {
    GeneStore& store = is_robust || has_classes ? scan.factors : scan.kernels;
    store.for_each(tuples, [&](Index k) {
      details.composite_log_p[k] =
          is_testable(store, tuples[k])
              ? test_tuple(scan.plain, ScanTest::composite, store, tuples[k])
              : kMissing;
    });
  }
  if (has_classes) return details;

  GeneStore& store = is_robust && scan.source.samples() > kFewSamples ? scan.factors : scan.kernels;
  runtime::expect_work(count);
  store.for_each(tuples, [&](Index k) {
    runtime::report_work();
    if (!is_testable(store, tuples[k])) return;
    const RemlFit fitted = scan.plain.fit(genes_of(store, tuples[k]));
    for (Index component = 0; component < details.shares.cols; ++component) {
      details.variances(k, component) = fitted.components[component];
      details.shares(k, component) = fitted.shares[component];
    }
  });
  return details;
}

std::vector<std::int64_t> group_hits(Scan& scan, const std::vector<Hit>& hits) {
  scan.directions.load(Tile{{}, {}, tuples_of(hits)}.genes());
  linalg::DenseF products(scan.source.samples(), kMostGroups);
  linalg::VectorF product(scan.source.samples());
  std::vector<std::int64_t> groups, leaders;
  for (const Hit& hit : hits) {
    runtime::checkpoint();
    const auto own = static_cast<std::int64_t>(groups.size());
    groups.push_back(own);
    if (!scan.directions.covers(hit.tuple)) continue;
    scan.directions.lead_term(hit.tuple).write(product.data(), product.size());
    product.array() -= product.mean();
    product.normalize();
    const auto known = static_cast<Index>(leaders.size());
    Index group = 0;
    while (group < known && std::abs(products.col(group).dot(product)) < kAlike) ++group;
    if (group < known) {
      groups.back() = leaders[group];
    } else if (known < kMostGroups) {
      products.col(known) = product;
      leaders.push_back(own);
    }
  }
  return groups;
}

Interactions explain_hits(Scan& scan, const std::vector<Hit>& hits,
                          const std::vector<std::int64_t>& groups) {
  const study::Model& model = scan.tester().model();
  Interactions found;
  found.residuals =
      linalg::to_values(model.to_units.apply_transpose(model.response().fit.residuals));
  for (Index k = 0; k < Index(hits.size()) && Index(found.hits.size()) < scan.options.details;
       ++k) {
    if (groups[k] == k && scan.directions.covers(hits[k].tuple)) found.hits.push_back(k);
  }
  const auto count = static_cast<Index>(found.hits.size());
  found.effects = Matrix(count, 3);
  found.pair_log_p = Matrix(count, scan.design.order == 3 ? 3 : 0);
  for (Index k = 0; k < count; ++k) {
    const Tuple& tuple = hits[found.hits[k]].tuple;
    scan.factors.load({tuple.begin(), tuple.end()});
    scan.store().load({tuple.begin(), tuple.end()});
    std::array<Dense, kMostGenes> values;
    std::vector<const Dense*> features;
    for (const GeneId id : tuple) {
      const Gene gene = scan.source.read(id);
      Dense& own = values[features.size()];
      own = gene.kernel.kind == KernelKind::precomputed ? Dense(scan.factors[id].factors.lead)
                                                        : linalg::to_dense(gene.features);
      features.push_back(&own);
    }
    const association::InteractionEffect effect =
        scan.tester().interactions().effect(factors_of(genes_of(scan.factors, tuple)), features);
    found.lead_features.insert(found.lead_features.end(), effect.lead_features.begin(),
                               effect.lead_features.end());
    found.effects(k, 0) = effect.size;
    found.effects(k, 1) = effect.low;
    found.effects(k, 2) = effect.high;
    // The background may hold these very pairs.
    constexpr Component pairs[] = {0b011, 0b101, 0b110};
    runtime::parallel_for(found.pair_log_p.cols, [&](Index pair) {
      found.pair_log_p(k, pair) = scan.plain
                                      .component(genes_of(scan.store(), tuple), pairs[pair],
                                                 association::Given::lower_orders)
                                      .log_p;
    });
  }
  return found;
}

}  // namespace omicsieve::scanning
