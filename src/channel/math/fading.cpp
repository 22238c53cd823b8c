// Tapped delay lines: Rayleigh taps with Clarke's spectrum, antenna correlation, a line of sight.
#include "channel/math/kernels.hpp"
#include "channel/math/moment.hpp"
#include "core/units.hpp"

namespace undula::channel {
namespace {

using codegen::load_complex;
using codegen::Type;

// Calls work(i, guard) for the numbers of the item's part of a link's `size` gains.
void each_gain(const Team& team, Value part, Value size,
               const std::function<void(Value, Value)>& work) {
  const Value first = within(part * kGainsPerItem, runtime::kCounts);
  team.spread(within(minimum(size - first, kGainsPerItem), {1, kGainsPerItem}),
              [&](Value i, Value guard) { work(first + i, both(guard, team.is_live)); });
}

// A sum of waves with random phases, from directions that are evenly spread over half a circle from
// a random start. So the autocorrelation is J0 exactly, and no two have the same Doppler shift.
void scatter(Team& team) {
  constexpr int kWaves = 22;
  const auto out = team.output("out");
  const auto amplitudes = team.input("amplitudes", team.real);
  const auto links = team.input("link_table", team.real);
  const Moment moment(team);
  const Value first_link = team.offset("first_link");
  const Value size = team.divisor("size");
  const Complex link = load_complex({links, moment.link * 2});
  each_gain(team, moment.part, size, [&](Value i, Value guard) {
    const Value counter = rotl(convert(i, Type::word), 2);
    std::array<Value, 2> words = moment.random(first_link + moment.link, counter);
    const Complex start = phasor((random_turns(team, words[0]) + 0.5) / (2 * kWaves));
    const Complex shift{rounded(start.re * link.im), rounded(start.im * link.im)};
    Complex sum{team.number(0), team.number(0)};
    // A word gives three phases, but the first has given 22 bits to the direction.
    for (int n = 0, draw = 2; n < kWaves; ++n, ++draw) {
      if (draw % 6 == 0) words = moment.random(first_link + moment.link, counter + draw / 6);
      const Value phase = random_turns(team, words[draw / 3 % 2], draw % 3 * 11);
      const double angle = kPi * n / kWaves;
      sum = sum + moment.wave(phase + moment.turns(shift.re * std::cos(angle) -
                                                   shift.im * std::sin(angle)));
    }
    const Value amplitude =
        rounded(load({amplitudes, i, guard}) * link.re * (1 / std::sqrt(kWaves)));
    store_complex({out, (moment.row * size + i) * 2, guard}, sum * amplitude);
  });
}

// out[outer][m][inner] = sum over n of matrix[m][n] in[outer][n][inner]. An item is one (outer, m).
void mix(Team& team) {
  const auto out = team.output("out");
  const auto in = team.input("in", team.real);
  const auto matrix = team.input("matrix", team.real);
  const Value size = team.divisor("size");
  const Value inner = team.divisor("inner");
  const Value m = team.item % size;
  team.spread(inner, [&](Value i, Value guard) {
    const ComplexSum sum(team);
    team.builder.loop(size, [&](Value n) {
      const Complex weight = load_complex({matrix, (m * size + n) * 2});
      sum.add(load_complex({in, ((team.item - m + n) * inner + i) * 2, guard}), weight);
    });
    store_complex({out, (team.item * inner + i) * 2, both(guard, team.is_live)}, sum.get());
  });
}

// Adds one wave to the first tap of every pair of antennas, at 0.7 of the largest Doppler shift.
void specular(Team& team) {
  const auto out = team.output("out");
  const auto links = team.input("link_table", team.real);
  const Moment moment(team);
  const Value first_link = team.offset("first_link");
  const Value pairs = team.divisor("pairs");
  const Value paths = team.divisor("paths");
  const Value amplitude = team.builder.argument("amplitude", team.real);
  const Complex link = load_complex({links, moment.link * 2});
  const Value word =
      moment.random(first_link + moment.link, team.builder.constant(Type::word, 0xffffffff))[0];
  const Complex wave = moment.wave(random_turns(team, word) + moment.turns(link.im * 0.7)) *
                       rounded(amplitude * link.re);
  each_gain(team, moment.part, pairs, [&](Value pair, Value guard) {
    const codegen::Place place{
        out, within(moment.row * pairs + pair, runtime::kOffsets) * paths * 2, guard};
    store_complex(place, load_complex(place) + wave);
  });
}

}  // namespace

TeamKernel scatter_kernel() { return {"scatter_waves", scatter}; }
TeamKernel mix_kernel() { return {"mix_antennas", mix}; }
TeamKernel specular_kernel() { return {"add_specular", specular}; }

std::vector<TeamKernel> fading_kernels() {
  return {scatter_kernel(), mix_kernel(), specular_kernel(), rays_kernel(ray_tile(1, 1)),
          rays_kernel(ray_tile(64, 64))};
}

}  // namespace undula::channel
