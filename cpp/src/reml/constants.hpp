// The numbers that steer REML. Only the first bears on the optimum; the others change its cost.
#pragma once

namespace omicsieve::mixed {

/// Below this share of the variance, rounding in V⁻¹ would swamp the likelihood.
constexpr double kLeastNoise = 1e-8;

/// The most that rescaling changes a component's average information, either way.
constexpr double kMostRescaling = 1e6;
/// The secant correction leaves this much of the curvature in every direction, which bounds a step.
constexpr double kLeastCurvature = 0.1;
/// Nearly every fit has ended after this many steps. One that has not may lengthen them.
constexpr int kUsualSteps = 6;

/// Single precision gains nothing with fewer samples.
constexpr int kRoughSamples = 80;
/// It is used while V's condition number is surely below this,
constexpr double kRoughCondition = 1e6;
/// and if no kernel, nor the outcome's variance, is further than this factor from unit size.
constexpr double kRoughRange = 1e10;
/// A change of the log-likelihood that may be rounding in single precision.
constexpr double kRoughLoglik = 1e-2;
/// From this decrement, one more step usually meets the default tolerance.
constexpr double kRoughDecrement = 3e-5;

}  // namespace omicsieve::mixed
