#include "signal/thresholds.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/error.hpp"
#include "core/units.hpp"

namespace undula::signal {
namespace {

using Complex = std::complex<double>;
using Eigen::numext::igamma;
using Eigen::numext::igammac;

constexpr int64_t kMostCells = 1 << 16;
constexpr int64_t kMostCellsSolved = 400;  // Beyond this, fewer independent cells stand for them.

// The positive number at which `is_past` turns true.
double crossing(const std::function<bool(double)>& is_past, int halvings = 30) {
  double low = 1;
  while (is_past(low) && low > 1e-30) low /= 2;
  while (!is_past(2 * low) && low < 1e30) low *= 2;
  double high = 2 * low;
  for (int i = 0; i < halvings; ++i) {
    const double middle = (low + high) / 2;
    (is_past(middle) ? high : low) = middle;
  }
  return (low + high) / 2;
}

Complex correlation_at(const Noise& noise, int axis, int64_t lag) {
  const auto& known = noise.correlation[axis];
  const Complex value = lag == 0                             ? 1
                        : std::abs(lag) <= std::ssize(known) ? known[std::abs(lag) - 1]
                                                             : 0;
  return lag < 0 ? std::conj(value) : value;
}

// How many times larger than for independent cells the variance of a mean over the training cells
// is, if `of` turns the correlation of two powers into that of the terms.
double inflation(const Stencil& stencil, const Noise& noise,
                 const std::function<double(double)>& of) {
  double sum = 0;
  for (int64_t i = 1 - stencil.width(0); i < stencil.width(0); ++i) {
    for (int64_t j = 1 - stencil.width(1); j < stencil.width(1); ++j) {
      // The pairs that are this far apart, with one in each of two boxes.
      const auto pairs = [&](auto first, auto second) {
        double count = 1;
        for (const int axis : {0, 1}) {
          const int64_t a = (stencil.*first)(axis);
          const int64_t b = (stencil.*second)(axis);
          count *= static_cast<double>(
              std::clamp<int64_t>((a + b) / 2 - std::abs(axis == 0 ? i : j), 0, std::min(a, b)));
        }
        return count;
      };
      constexpr auto kAll = &Stencil::width;
      constexpr auto kGuard = &Stencil::guard_width;
      const double powers = std::norm(correlation_at(noise, 0, i) * correlation_at(noise, 1, j));
      if (powers > 1e-9)
        sum += (pairs(kAll, kAll) - 2 * pairs(kAll, kGuard) + pairs(kGuard, kGuard)) * of(powers);
    }
  }
  return sum / static_cast<double>(stencil.cells());
}

// With amplitudes x of covariance R, an alarm is x^H A x > 0 for A = diag(1, -b, ..., -b). The
// moment generating function of that form is det(I - s R A) to the power of minus the channels.
class QuadraticForm {
 public:
  QuadraticForm(const Stencil& stencil, const Noise& noise)
      : channels_(static_cast<double>(noise.channels)),
        cells_(static_cast<double>(stencil.cells())) {
    if (stencil.cells() > kMostCellsSolved ||
        (noise.correlation[0].empty() && noise.correlation[1].empty())) {
      cells_ /= inflation(stencil, noise, [](double powers) { return powers; });
      return;
    }
    std::vector<std::array<int64_t, 2>> places{{0, 0}};
    for (int64_t i = -stencil.width(0) / 2; i <= stencil.width(0) / 2; ++i) {
      for (int64_t j = -stencil.width(1) / 2; j <= stencil.width(1) / 2; ++j) {
        if (std::abs(i) > stencil.guard[0] || std::abs(j) > stencil.guard[1])
          places.push_back({i, j});
      }
    }
    Eigen::MatrixXcd covariance(places.size(), places.size());
    for (int a = 0; a < covariance.rows(); ++a) {
      for (int b = 0; b <= a; ++b)
        covariance(a, b) = correlation_at(noise, 0, places[a][0] - places[b][0]) *
                           correlation_at(noise, 1, places[a][1] - places[b][1]);
    }
    // Householder's reflections leave the first coordinate alone, and so leave A as it is.
    const Eigen::Tridiagonalization<Eigen::MatrixXcd> reduced(covariance);
    diagonal_ = reduced.diagonal();
    beside_ = reduced.subDiagonal();
  }

  // The inverse Laplace transform, along a parabola through the saddle point that keeps its
  // distance from the first pole.
  double log_rate(double threshold) const {
    const double b = threshold / cells_;
    const auto exponent = [&](Complex s) {
      return -channels_ * determinant(s, b).logarithm - std::log(s);
    };
    const double pole =
        crossing([&](double s) { return determinant(s, b).last_pivot.real() <= 0; });
    const double saddle = crossing(
        [&](double s) {
          return s * 1.0001 >= pole || exponent(s * 1.0001).real() > exponent(s).real();
        },
        14);
    const double gap = std::max(pole - saddle, 1e-4 * pole);
    const double width = std::min(saddle, gap / std::sqrt(channels_));
    const Complex peak = exponent(saddle);
    constexpr double kStep = 0.08;
    double sum = width / 2;
    for (int i = 1; i < 200; ++i) {
      const double y = width * std::sinh(i * kStep);
      const Complex term = std::exp(exponent({saddle + y * y / (4 * gap), y}) - peak) *
                           Complex(1, -y / (2 * gap)) * width * std::cosh(i * kStep);
      sum += term.real();
      if (std::abs(term) < 1e-9 * width) break;
    }
    return peak.real() + std::log(sum * kStep / kPi);
  }

 private:
  struct Determinant {
    Complex logarithm, last_pivot;
  };
  Determinant determinant(Complex s, double b) const {
    if (diagonal_.size() == 0) return {std::log(1.0 - s) + cells_ * std::log(1.0 + s * b), 1.0 - s};
    Complex logarithm = 0;
    Complex product = 1;
    Complex pivot = 1;
    for (auto i = diagonal_.size(); i-- > 0;) {
      const Complex own = i == 0 ? -s : s * b;
      const double beside = i < beside_.size() ? beside_[i] : 0;
      pivot = 1.0 + own * diagonal_[i] -
              own * s * b * beside * beside * std::conj(pivot) / std::norm(pivot);
      product *= pivot;
      if (i % 8 == 0) logarithm += std::log(std::exchange(product, 1));
    }
    return {logarithm, pivot};
  }

  double channels_, cells_;
  Eigen::VectorXd diagonal_, beside_;
};

// The correlation of whether each of two powers is below `level`, from Kibble's series for their
// joint gamma distribution in Laguerre polynomials.
std::function<double(double)> indicator_correlation(double channels, double level) {
  const double share = igamma(channels, level);
  std::vector<double> weights;
  double before = 0;
  double now = std::exp(channels * std::log(level) - level -
                        (std::lgamma(channels) + std::lgamma(channels + 1)) / 2);
  double rest = 1;
  for (int n = 0; n < 400; ++n) {
    rest -= weights.emplace_back(now * now / ((n + 1) * share * (1 - share)));
    const double next =
        ((2 * n + 1 + channels - level) * now - std::sqrt(n * (n + channels)) * before) /
        std::sqrt((n + 1) * (n + 1 + channels));
    before = std::exchange(now, next);
  }
  weights.push_back(rest);
  return [weights](double powers) {
    double sum = 0;
    for (size_t n = weights.size(); n-- > 0;) sum = (sum + weights[n]) * powers;
    return sum;
  };
}

// The share of the noise that lies below the k-th of n independent cells has a beta distribution.
// Correlated cells count as fewer.
void find_ordered_threshold(Stencil& stencil, const Noise& noise, double rate) {
  const auto channels = static_cast<double>(noise.channels);
  const auto k = static_cast<double>(stencil.rank);
  const auto n = static_cast<double>(stencil.cells());
  const double level = crossing([&](double x) { return igamma(channels, x) > k / (n + 1); });
  const double fewer = inflation(stencil, noise, indicator_correlation(channels, level));
  const double a = k / fewer + 0.5 * (1 - 1 / fewer);
  const double b = (n + 1 - k) / fewer + 0.5 * (1 - 1 / fewer);
  const auto log_density = [&](double x) {
    return (a - 1) * std::log(igamma(channels, x)) + (b - 1) * std::log(igammac(channels, x)) +
           channels * std::log(x) - x;
  };
  std::vector<std::array<double, 2>> nodes;
  double total = 0;
  for (int i = -350; i < 200; ++i) {
    const double x = level * std::exp(std::sinh(0.02 * i) / std::sqrt(channels * (a + b)));
    const double weight = std::exp(log_density(x) - log_density(level)) * std::cosh(0.02 * i);
    if (std::isfinite(weight) && weight > 1e-60)
      total += nodes.emplace_back(std::array{x, weight})[1];
  }
  stencil.typical = level / channels;
  stencil.threshold = crossing([&](double threshold) {
    double sum = 0;
    for (const auto& node : nodes) sum += node[1] * igammac(channels, threshold * node[0]);
    return sum < rate * total;
  });
}

}  // namespace

Stencil::Stencil(const Cfar& cfar, const Noise& noise, std::array<int64_t, 2> size) {
  const double rate = cfar.false_alarm_rate;
  require(1e-20 <= rate && rate <= 0.5, "the false-alarm rate must be from 1e-20 to 0.5, not {}",
          rate);
  require(0 < cfar.quantile && cfar.quantile <= 1,
          "the quantile must be above 0 and at most 1, not {}", cfar.quantile);
  require(1 <= noise.channels && noise.channels <= 1 << 16,
          "the noise must be of 1 to 65536 channels, not {}", noise.channels);
  for (const int axis : {0, 1}) {
    require(std::min(cfar.guard[axis], cfar.training[axis]) >= Cfar::kAutomatic,
            "the numbers of guard and training cells cannot be negative");
    for (const Complex value : noise.correlation[axis])
      require(std::abs(value) < 1 + 1e-9, "a correlation of {} is more than 1", std::abs(value));
    int64_t lobe = 2;
    while (std::norm(correlation_at(noise, axis, lobe + 1)) > 0.01 && lobe < (axis == 0 ? 16 : 128))
      ++lobe;
    const int64_t half = (size[axis] - 1) / 2;
    const int64_t usual = lobe * (axis == 0 ? 2 : size[0] > 1 ? 4 : 8);
    guard[axis] =
        cfar.guard[axis] >= 0 ? cfar.guard[axis] : std::min(lobe, axis == 0 ? half : half / 2);
    training[axis] = cfar.training[axis] >= 0 ? cfar.training[axis]
                                              : std::clamp<int64_t>(half - guard[axis], 0, usual);
    require(width(axis) <= size[axis],
            "{} guard and {} training cells on each side do not fit {} {}", guard[axis],
            training[axis], size[axis], axis == 0 ? "rows" : "columns");
  }
  require(cells() > 0, "there are no training cells in a map of {} x {}", size[0], size[1]);
  require(width(0) * width(1) <= 2 * kMostCells,
          "{} x {} guard and training cells are past the limit of {}", width(0), width(1),
          2 * kMostCells);
  if (cfar.method == Cfar::Method::ordered_statistic) {
    rank = std::max<int64_t>(1, std::llround(cfar.quantile * static_cast<double>(cells())));
    find_ordered_threshold(*this, noise, rate);
    return;
  }
  const QuadraticForm form(*this, noise);
  threshold = crossing([&](double tried) { return !(form.log_rate(tried) > std::log(rate)); }, 22);
}

}  // namespace undula::signal
