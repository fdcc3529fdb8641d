#include "association/component/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "association/component/components.hpp"
#include "association/component/constants.hpp"
#include "linalg/dense.hpp"

namespace omicsieve::association {

using kernels::GeneFactors;
using linalg::Dense;
using linalg::Vector;

namespace {

FactoredGenes members_of(const FactoredGenes& genes, Component component) {
  FactoredGenes members;
  for (std::size_t k = 0; k < genes.size(); ++k) {
    if (component >> k & 1) members.push_back(genes[k]);
  }
  return members;
}

Vector lead_product(const FactoredGenes& genes, Component component) {
  Vector product = Vector::Ones(genes.front()->lead.size());
  for (const GeneFactors* gene : members_of(genes, component))
    product.array() *= gene->lead.array();
  return product;
}

// A column from each factor, and the product of their eigenvalues.
struct ColumnChoice {
  std::array<Index, kMostLayers> columns{};
  double weight = 1;
};

Dense truncated_product(const std::vector<const Dense*>& factors, Index usual, Index most) {
  std::vector<ColumnChoice> choices(1);
  double total = 1;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    const Vector values = factors[k]->colwise().squaredNorm();
    total *= values.squaredNorm();
    std::vector<ColumnChoice> longer;
    for (const ColumnChoice& choice : choices) {
      for (Index j = 0; j < values.size(); ++j) {
        longer.push_back({choice.columns, choice.weight * values[j]});
        longer.back().columns[k] = j;
      }
    }
    std::stable_sort(longer.begin(), longer.end(),
                     [](const auto& a, const auto& b) { return a.weight > b.weight; });
    longer.resize(std::min(longer.size(), static_cast<std::size_t>(most)));
    choices = std::move(longer);
  }
  Index count = 0;
  double left = total;
  for (const ColumnChoice& choice : choices) {
    count += left > (count < usual ? kLostByProduct : kMostLost) * total;
    left -= choice.weight * choice.weight;
  }
  Dense product(factors.front()->rows(), count);
  for (Index j = 0; j < count; ++j) {
    const auto& columns = choices.data()[j].columns;
    product.col(j) = factors[0]->col(columns[0]);
    for (std::size_t k = 1; k < factors.size(); ++k) {
      product.col(j).array() *= factors[k]->col(columns[k]).array();
    }
  }
  return product;
}

// A factor of the same kernel, with no more columns than rows.
Dense narrowed(Dense factor) {
  if (factor.cols() <= factor.rows()) return factor;
  Dense root(factor.rows(), factor.rows());
  linalg::syrk(factor, linalg::Op::none, root);
  root.diagonal().array() += kSpanned * kSpanned * root.trace();
  return linalg::cholesky(root) ? root : factor;
}

// A main effect has its kernel, its lines and its steps. A product has its kernel, and the product
// of the lines, which follows linear effects to the edge of the data.
void add_groups(const FactoredGenes& genes, Component component, Index products,
                std::vector<Dense>& groups) {
  const FactoredGenes members = members_of(genes, component);
  if (const GeneFactors& gene = *members.front(); members.size() == 1) {
    for (const Dense* factor : {&gene.kernel, &gene.lines, &gene.steps}) {
      if (factor->size() > 0) groups.push_back(*factor);
    }
    return;
  }
  const Index usual = kUsualProductColumns / products;
  groups.push_back(
      narrowed(kernel_product(genes, component, usual, kMostProductColumns / products)));
  std::vector<const Dense*> lines;
  bool has_lines = false;
  for (const GeneFactors* gene : members) {
    has_lines = has_lines || gene->lines.size() > 0;
    lines.push_back(gene->lines.size() > 0 ? &gene->lines : &gene->kernel);
  }
  const Index few = 1 + (usual - 1) / kColumnsPerLine;
  if (has_lines) groups.push_back(truncated_product(lines, few, few));
}

// For each gene, a variance that rises with its lead and two that rise on both sides.
Dense spread_columns(const study::Model& model, const FactoredGenes& genes) {
  Dense columns = Dense::Zero(model.units(), 1 + 3 * static_cast<Index>(genes.size()));
  const bool keeps_rows = model.to_units.is_identity() && model.response().whitening.is_diagonal();
  Index next = 1;
  for (const GeneFactors* gene : genes) {
    Vector lead = keeps_rows ? gene->lead : Vector(model.whiten(gene->lead));
    lead = std::sqrt(static_cast<double>(lead.size())) * lead.normalized();
    const Eigen::ArrayXd squares = 1 + lead.array().square();
    columns.col(next++) = lead.array() * squares.rsqrt();
    columns.col(next++) = -2 / squares;
    columns.col(next++) = squares.log();
  }
  columns.rowwise() -= columns.colwise().mean();
  columns.col(0).setOnes();
  return columns;
}

// The lead counts for little where no direction leads, and so do single columns among many equal
// ones. The kernel test takes what they leave.
std::vector<double> part_weights(const FactoredGenes& members, linalg::ConstDenseRef singles) {
  double lead = 1;
  for (const GeneFactors* gene : members) {
    const Vector values = gene->kernel.colwise().squaredNorm();
    lead *= values[0] / values.norm();
  }
  lead = std::min(lead, kMostLeadWeight);
  const Vector shares = singles.colwise().squaredNorm() / double(singles.rows());
  Vector weights(shares.size() + 2);
  weights << lead, (1 - lead) * kSingleWeight * shares / std::max(shares.sum(), 1.0), 0;
  weights[shares.size() + 1] = 1 - weights.sum();
  return linalg::to_values(weights);
}

// Whether a unit column has far more of a kernel's variance than an unrelated one. If not, the
// noise stands in for that random effect.
bool follows(const Vector& unit, const Dense& factor) {
  const double unrelated = factor.squaredNorm() / double(unit.size());
  return (factor.transpose() * unit).squaredNorm() > kRelated * unrelated;
}

// Appends what the orthonormal basis leaves of the column, and returns whether there was any.
bool append_column(Dense& basis, Vector column) {
  const double length = column.norm();
  for (int pass = 0; pass < 2; ++pass) column -= basis * (basis.transpose() * column).eval();
  if (!(column.norm() > kSpanned * length)) return false;
  basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
  basis.rightCols(1) = column.normalized();
  return true;
}

}  // namespace

Dense to_rows(const study::Model& model, Dense columns) {
  const bool whitens = model.response().family == Family::continuous;
  return map_rows(std::move(columns), row_maps(model, whitens));
}

Dense kernel_product(const FactoredGenes& genes, Component component, Index usual, Index most) {
  std::vector<const Dense*> factors;
  for (const GeneFactors* gene : members_of(genes, component)) factors.push_back(&gene->kernel);
  return truncated_product(factors, usual, most);
}

Terms make_terms(const study::Model& model, const Dense& shared, const FactoredGenes& genes,
                 const std::vector<Component>& components, bool fit_lead) {
  const Index samples = model.samples(), fitted = static_cast<Index>(components.size()) - 1;
  const Index products = std::count_if(components.begin(), components.end() - 1,
                                       [](Component other) { return order_of(other) > 1; });
  Dense leads(samples, fitted + 1);
  std::vector<Dense> groups;
  for (Index j = 0; j <= fitted; ++j) {
    leads.col(j) = lead_product(genes, components.data()[j]);
    if (j == fitted) break;
    add_groups(genes, components.data()[j], products, groups);
  }
  leads = to_rows(model, std::move(leads));
  const study::Response& response = model.response();
  Dense basis = response.family == Family::continuous ? response.basis : response.design_basis;
  for (Index j = 0; j < fitted; ++j) append_column(basis, leads.col(j));

  Terms terms;
  terms.fits_products = products > 0;
  terms.adds_lead = append_column(basis, leads.col(fitted));
  if (terms.adds_lead && shared.size() > 0 && follows(basis.rightCols(1), to_rows(model, shared))) {
    groups.push_back(shared);
    terms.shared = shared.cols();
  }
  if (terms.adds_lead && !fit_lead) basis.conservativeResize(Eigen::NoChange, basis.cols() - 1);
  terms.starts = {basis.cols()};
  for (const Dense& group : groups) terms.starts.push_back(terms.starts.back() + group.cols());
  terms.lower.resize(model.units(), terms.starts.back());
  terms.lower.leftCols(basis.cols()) = basis;
  for (Index g = 0; g < terms.groups(); ++g) {
    terms.lower.middleCols(terms.start(g), terms.width(g)) =
        to_rows(model, std::move(groups.data()[g]));
  }
  Dense kernel = kernel_product(genes, components.back(), kMostProductColumns, kMostProductColumns);
  const Index singles = std::min(kSingleColumns, kernel.cols());
  terms.weights = part_weights(members_of(genes, components.back()), kernel.leftCols(singles));
  kernel = to_rows(model, std::move(kernel));
  const Dense narrow = narrowed(kernel);
  terms.tested.resize(model.units(), 1 + singles + narrow.cols());
  terms.tested << leads.col(fitted), kernel.leftCols(singles), narrow;
  if (response.family == Family::continuous) terms.spread = spread_columns(model, genes);
  return terms;
}

}  // namespace omicsieve::association
