#include "channel/propagation.hpp"

#include "channel/matrices.hpp"

namespace undula::channel {
namespace {

// slope x log10 of the frequency + constant, where UMi adds 1 GHz to the frequency.
struct Line {
  double slope, constant;
};

// Means and deviations of DS, ASD, ASA and ZSA.
using Spreads = std::array<Line, 8>;

// By release (16, 19), environment and condition.
// clang-format off
constexpr Spreads kIndoor{{{0, -6.62}, {0, 0.32}, {0, 1.25}, {0, 0.42}, {0, 1.76}, {0, 0.16}, {0, 1.01}, {0, 0.43}}};
constexpr std::array<Spreads, 12> kSpreads{{
  {{{-0.0963, -6.955}, {0, 0.66}, {0.1114, 1.06}, {0, 0.28}, {0, 1.81}, {0, 0.2}, {0, 0.95}, {0, 0.16}}},
  {{{-0.204, -6.28}, {0, 0.39}, {-0.1144, 1.5}, {0, 0.28}, {-0.27, 2.08}, {0, 0.11}, {-0.3236, 1.512}, {0, 0.16}}},
  kIndoor,
  {{{-0.24, -7.14}, {0, 0.38}, {-0.05, 1.21}, {0, 0.41}, {-0.08, 1.73}, {0.014, 0.28}, {-0.1, 0.73}, {-0.04, 0.34}}},
  {{{-0.24, -6.83}, {0.16, 0.28}, {-0.23, 1.53}, {0.11, 0.33}, {-0.08, 1.81}, {0.05, 0.3}, {-0.04, 0.92}, {-0.07, 0.41}}},
  kIndoor,
  {{{-0.0794, -7.067}, {0.026, 0.57}, {0, 0.92}, {0, 0.31}, {0, 1.76}, {0, 0.19}, {0, 0.96}, {0, 0.15}}},
  {{{-0.134, -6.47}, {0, 0.39}, {0, 1.09}, {0, 0.44}, {-0.25, 2.04}, {-0.03, 0.17}, {-0.2856, 1.445}, {0, 0.17}}},
  {{{0, -6.62}, {0, 0.32}, {0, 0.58}, {0, 0.7}, {0, 1.76}, {0, 0.16}, {0, 1.01}, {0, 0.43}}},
  {{{-0.18, -7.28}, {0, 0.39}, {-0.05, 1.21}, {0.08, 0.29}, {-0.07, 1.66}, {0.021, 0.26}, {-0.11, 0.81}, {-0.03, 0.29}}},
  {{{-0.22, -6.87}, {0.19, 0.22}, {-0.24, 1.54}, {0.1, 0.33}, {-0.07, 1.76}, {0.05, 0.27}, {-0.03, 0.92}, {-0.05, 0.35}}},
  kIndoor,
}};

// By environment and condition: what is above the diagonal, row by row.
using Correlations = std::array<double, kParameters * (kParameters - 1) / 2>;
constexpr Correlations kIndoorCorrelations{0, -0.5, 0.2, 0, 0, 0,  0, 0, 0, 0, 0,  0.4, 0.4, -0.6, -0.2,  0, -0.2, 0,  0, 0.5,  0.5};
constexpr std::array<Correlations, 6> kCorrelations{{
  {0, -0.4, -0.5, -0.5, 0, -0.8,  -0.4, 0, -0.2, 0, 0,  0.4, 0.8, -0.2, 0,  0, 0.5, 0,  -0.3, 0.4,  0},
  {0, -0.4, -0.6, 0, 0, -0.4,  0, 0, 0, 0, 0,  0.4, 0.6, -0.5, 0,  0.4, 0.5, -0.1,  0, 0,  0},
  kIndoorCorrelations,
  {0.5, -0.4, -0.5, -0.4, 0, 0,  -0.7, -0.2, -0.3, 0, 0,  0.5, 0.8, 0, 0.2,  0.4, 0.5, 0.3,  0, 0,  0},
  {0, -0.7, 0, -0.4, 0, 0,  0, 0, 0, 0, 0,  0, 0.4, -0.5, 0,  0, 0.5, 0.5,  0, 0.2,  0},
  kIndoorCorrelations,
}};

// What does not go by the frequency, in release 16. The delay spreads of clusters are in ns.
Statistics constants(size_t column) {
  const Statistics indoor{{}, {7}, {7, 1, 10, 11, 17, 25, 25}, {}, 12, 2.2, 4, 9, 5, 11, 5, 8, 3, 1.146, 1.104};
  return std::array<Statistics, 6>{{
    {{0, 9}, {4, 3.5}, {37, 12, 30, 18, 15, 15, 15}, {}, 12, 2.5, 3, 8, 4, 0, 5, 11, 7, 1.146, 1.104},
    {{}, {6}, {50, 1, 40, 50, 50, 50, 50}, {}, 20, 2.3, 3, 7, 3, 0, 2, 15, 7, 1.289, 1.178},
    indoor,
    {{0, 9}, {4, 5}, {10, 15, 7, 8, 8, 12, 12}, {}, 12, 3, 3, 9, 3, 5, 3, 17, 7, 1.146, 1.104},
    {{}, {7.82}, {13, 1, 10, 10, 9, 10, 10}, {}, 19, 2.1, 3, 8, 3, 11, 10, 22, 7, 1.273, 1.184},
    indoor,
  }}[column];
}
// clang-format on

// The tables are held at their values for 6 GHz, or 2 GHz, below that.
double log_frequency(bool is_macro, double gigahertz) {
  return std::log10(is_macro ? std::max(gigahertz, 6.0) : 1 + std::max(gigahertz, 2.0));
}

// How much likelier a high user is to see a macro site.
double height_bonus(double distance, double user_height) {
  if (distance <= 18 || user_height <= 13) return 0;
  return std::pow((user_height - 13) / 10, 1.5) * 1.25 * std::pow(distance / 100, 3) *
         std::exp(-distance / 150);
}

}  // namespace

Propagation::Propagation(const Layout& layout, double carrier)
    : is_macro_(layout.environment == Environment::urban_macro),
      release_(layout.release),
      building_(layout.building != Building::automatic ? layout.building
                : carrier < 6e9                        ? Building::legacy
                                                       : Building::low_loss),
      gigahertz_(carrier / 1e9) {
  const double x = log_frequency(is_macro_, gigahertz_);
  for (size_t condition = 0; condition < 3; ++condition) {
    const size_t column = condition + (is_macro_ ? 0 : 3);
    Statistics& s = statistics_[condition] = constants(column);
    const Line* line = kSpreads[column + (release_ == 16 ? 0 : 6)].data();
    for (const Parameter parameter : {kDelaySpread, kAsd, kAsa, kZsa}) {
      for (Parameters* values : {&s.means, &s.deviations}) {
        (*values)[parameter] = line->slope * x + line->constant;
        ++line;
      }
    }
    if (column < 2) s.cluster_delay_spread = std::max(0.25, 6.5622 - 3.4084 * x);
    s.cluster_delay_spread *= 1e-9;
    if (is_macro_ && release_ != 16) s.cluster_asd = condition == 0 ? 3.58 : 1.8;
    std::vector<double> matrix(size_t{kParameters} * kParameters, 1);
    const double* next = kCorrelations[column].data();
    for (int i = 0; i < kParameters; ++i) {
      for (int j = i + 1; j < kParameters; ++j)
        matrix[i * kParameters + j] = matrix[j * kParameters + i] = *next++;
    }
    s.mixing = cholesky(matrix, kParameters);
  }
}

double Propagation::sight_probability(double distance, double user_height) const {
  if (distance <= 18) return 1;
  const double level =
      18 / distance + std::exp(-distance / (is_macro_ ? 63 : 36)) * (1 - 18 / distance);
  return is_macro_ ? level * (1 + height_bonus(distance, user_height)) : level;
}

double Propagation::path_loss(const Geometry& geometry, bool has_sight, Draws& draws) const {
  const auto [distance, site_height, user_height] = geometry;
  double clutter = 1;
  const double chance = draws.uniform();
  const double raised =
      12 + 3 * draws.below(std::max(1, static_cast<int>((user_height - 13.5) / 3) + 1));
  if (is_macro_ && chance > 1 / (1 + height_bonus(distance, user_height))) clutter = raised;
  const double breakpoint =
      4 * (site_height - clutter) * (user_height - clutter) * gigahertz_ * 1e9 / kLightSpeed;
  const double far = std::log10(geometry.slant_distance());
  const double high = std::log10(gigahertz_);
  const double knee = 2 * std::log10(std::hypot(breakpoint, site_height - user_height));
  const double in_sight =
      20 * high + (is_macro_ ? 28 + (distance < breakpoint ? 22 * far : 40 * far - 9 * knee)
                             : 32.4 + (distance < breakpoint ? 21 * far : 40 * far - 9.5 * knee));
  if (has_sight) return in_sight;
  return std::max(in_sight, is_macro_
                                ? 13.54 + 39.08 * far + 20 * high - 0.6 * (user_height - 1.5)
                                : 22.4 + 35.3 * far + 21.3 * high - 0.3 * (user_height - 1.5));
}

double Propagation::indoor_distance(Draws& draws) const {
  const double first = draws.uniform();
  return 25 * (has_legacy_buildings() ? first : std::min(first, draws.uniform()));
}

double Propagation::building_loss(double indoor_distance, double normal) const {
  const double inside = 0.5 * indoor_distance;
  if (has_legacy_buildings()) return 20 + inside;
  const bool is_high = building_ == Building::high_loss;
  const double coated = release_ == 16 ? 23 + 0.3 * gigahertz_ : 25.4 + 0.11 * gigahertz_;
  const double glass = is_high ? 0.7 : 0.3;
  const double through = glass * from_decibels(is_high ? -coated : -2 - 0.2 * gigahertz_) +
                         (1 - glass) * from_decibels(-5 - 4 * gigahertz_);
  return 5 - to_decibels(through) + inside + (is_high ? 6.5 : 4.4) * normal;
}

Propagation::Departure Propagation::zenith_departure(const Geometry& geometry,
                                                     bool has_sight) const {
  const double km = geometry.distance / 1000;
  if (!is_macro_) {
    const double above = geometry.user_height - geometry.site_height;
    if (has_sight) return {std::max(-0.21, 0.83 - 14.8 * km + 0.01 * std::abs(above)), 0.35, 0};
    return {std::max(-0.5, 0.2 - 3.1 * km + 0.01 * std::max(above, 0.0)), 0.35,
            -std::pow(10, 3.3 - 1.5 * std::log10(std::max(10.0, geometry.distance)))};
  }
  const double raised = geometry.user_height - 1.5;
  const double mean = std::max(-0.5, (has_sight ? 0.75 : 0.9) - 2.1 * km - 0.01 * raised);
  if (has_sight) return {mean, 0.4, 0};
  const double x = log_frequency(true, gigahertz_);
  const double exponent = (0.208 * x - 0.782) * std::log10(std::max(25.0, geometry.distance)) +
                          2.03 - 0.13 * x - 0.07 * raised;
  return {mean, 0.49, 7.66 * x - 5.96 - std::pow(10, exponent)};
}

}  // namespace undula::channel
