#include "study/rules.hpp"

namespace omicsieve::study {

// Each is in its file in families/.
const FamilyRules& continuous_rules();
const FamilyRules& binary_rules();
const FamilyRules& survival_rules();
const FamilyRules& multiclass_rules();

const FamilyRules& rules_of(Family family) {
  // In the order of Family.
  constexpr const FamilyRules& (*listed[])() = {continuous_rules, binary_rules, survival_rules,
                                                multiclass_rules};
  return listed[static_cast<int>(family)]();
}

}  // namespace omicsieve::study
