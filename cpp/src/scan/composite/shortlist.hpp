// The composite screen as a whole: from a tile to its most promising tuples, and from the
// shortlist of all tiles to the hits.
#pragma once

#include <optional>
#include <vector>

#include "scan/composite/product_screen.hpp"
#include "scan/tester.hpp"

namespace omicsieve::scanning {

/// What a tuple has to pass. The gates are fixed beforehand, so that a tile's shortlist does not
/// depend on the tiles before it.
struct Gates {
  /// For hits down to this p-value among so many tuples, of which `most` are wanted (0 for all).
  static Gates for_hits(double tuples, double p, Index most);

  /// The product screen's gate for this kind of outcome, or 1 if it is so wide that it is skipped.
  double product_for(const study::Model& model) const;

  double product;        ///< A p-value.
  double log_projected;  ///< A log p.
  Index capacity;
};

class Shortlister {
 public:
  /// The tile and the directions must outlive it.
  Shortlister(const Tile& tile, DirectionStore& directions, Index samples);

  /// By rising rough p under `model`. The product screen also tries the errors of `cleared`, a
  /// model that takes out strong effects which `model` leaves to each tuple's own lower orders.
  std::vector<Hit> shortlist(const study::Model& model, const Gates& gates,
                             const study::Model* cleared = nullptr,
                             bool reports_progress = false) const;

  /// Lowers each drawn outcome's least log p by the full tests of its best few tuples.
  void test_draws(const Tester& tester, GeneStore& factors, double tuples, std::uint64_t seed,
                  std::vector<double>& permuted) const;

 private:
  const Tile& tile_;
  const DirectionStore& directions_;
  std::optional<ProductScreen> screen_;
};

/// The shortlist of a whole layout, for any class of the outcome.
std::vector<Hit> shortlist_of(const Layout& layout, const Tester& tester,
                              DirectionStore& directions, const Gates& gates);

Index least_full_tests(const study::Model& model, double tuples);

/// Gives the shortlist the full test in order, until hits have stopped coming, and offers them to
/// `leaders`. With `is_lenient` only significant hits keep it going. Returns whether it got there.
bool test_shortlist(const std::vector<Hit>& shortlist, const Tester& tester, GeneStore& factors,
                    double tuples, bool is_lenient, Leaders& leaders);

}  // namespace omicsieve::scanning
