// Steps 8 to 11 of TR 38.901, section 7.5: from clusters to the gains between pairs of antennas.
// A thread makes one path. It draws its rays anew at each time, which is faster than reading them.
#include <fmt/format.h>

#include <cstddef>

#include "channel/math/element.hpp"
#include "channel/math/kernels.hpp"
#include "channel/math/moment.hpp"
#include "core/units.hpp"

namespace undula::channel {
namespace {

using codegen::Function;
using codegen::MemoryRef;
using codegen::Type;

using Vector = std::array<Value, 3>;
// The parts along theta and phi.
using Field = std::array<Complex, 2>;

Value dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Complex exact_phasor(Value turns) {
  const Complex value = phasor(turns - apply(Function::rint, turns));
  return {value.re, rounded(value.im)};
}

// A ray as one end of a link sees it.
class Bearing {
 public:
  // `number` gives those of the EndRecord, by their offsets.
  Bearing(const Team& team, const std::function<Value(std::size_t)>& number, Value azimuth,
          Value zenith) {
    const auto vector = [&](std::size_t offset) {
      return Vector{number(offset), number(offset + 8), number(offset + 16)};
    };
    const Complex around = exact_phasor(azimuth);
    Complex down = exact_phasor(zenith);
    down.im = maximum(down.im, -down.im);  // A zenith angle past a pole is folded back.
    const Vector way{rounded(down.im * around.re), rounded(down.im * around.im), down.re};
    const Vector theta{rounded(down.re * around.re), rounded(down.re * around.im), -down.im};
    const Vector phi{-around.im, around.re, team.number(0)};
    const Vector up = vector(offsetof(EndRecord, axes) + 48);
    const Value ahead = dot(way, vector(offsetof(EndRecord, axes)));
    across_ = dot(way, vector(offsetof(EndRecord, axes) + 24));
    up_ = dot(way, up);
    shift = dot(way, vector(offsetof(EndRecord, velocity)));
    // The array's own theta, in the global theta and phi (equation 7.1-15).
    const Complex turned{-dot(up, theta) + 1e-15, -dot(up, phi)};
    const Value inverse_sine =
        team.number(1) / apply(Function::sqrt, turned.re * turned.re + turned.im * turned.im);
    const auto angle = [](Value cosine) {
      return apply(Function::acos, maximum(minimum(cosine, 1), -1));
    };
    const Value tilt = angle(up_) - kPi / 2;
    const Value pan = angle(ahead * inverse_sine);
    const Value decibels = sector_decibels(pan, tilt) * number(offsetof(EndRecord, is_directional));
    const Value scale =
        rounded(apply(Function::exp, decibels * (std::numbers::ln10 / 20)) * inverse_sine);
    field_ = {rounded(turned.re * scale), rounded(turned.im * scale)};
  }

  // An element's field, with its phase in the array.
  Field at(const Moment& moment, MemoryRef antennas, Value antenna) const {
    const Complex place = codegen::load_complex({antennas, antenna * 4});
    const Complex slanted = field_ * codegen::load_complex({antennas, antenna * 4 + 2});
    const Complex wave = moment.wave(place.re * across_ + place.im * up_);
    const auto part = [&](Value size) {
      return Complex{rounded(wave.re * size), rounded(wave.im * size)};
    };
    return {part(slanted.re), part(slanted.im)};
  }

  Value shift;

 private:
  Value across_, up_;
  Complex field_;
};

void rays(Team& team, const RayTile& tile) {
  codegen::Builder& b = team.builder;
  const auto out = team.output("out");
  const auto links = team.input("link_table", team.real);
  const auto path_table = team.input("path_table", team.real);
  const auto sources = team.input("sources", Type::integer);
  const auto kinds = team.input("kinds", Type::word);
  const auto shuffles = team.input("shuffles", team.real);
  const auto antennas = team.input("antennas", team.real);  // Each end's are padded to whole tiles.
  const Moment moment(team);
  const Value first_link = team.offset("first_link");
  const Value receivers = team.divisor("receivers");
  const Value transmitters = team.divisor("transmitters");
  const Value paths = team.divisor("paths");
  const Value across = within((transmitters + (tile.transmitters - 1)) / tile.transmitters,
                              {1, runtime::kCounts.high});
  const Value first_receiver = moment.part / across * tile.receivers;
  const Value first_transmitter = moment.part % across * tile.transmitters;
  // The link's table of paths, and the stream of its rays, which the sectors of a site share.
  const auto source = b.load({sources, moment.link * 2}, 2, {0, (std::int64_t{1} << 32) - 1});
  const auto number = [&](std::size_t offset) {
    return load({links, moment.link * (sizeof(RayLinkRecord) / 8) + offset / 8});
  };
  team.spread(paths, [&](Value path, Value guard) {
    const auto of_path = [&](int row) {
      return load({path_table, (source[0] * int{kPathRows} + row) * paths + path, guard});
    };
    const Value counter = rotl(convert(path, Type::word), 7);
    const Value choices = moment.random(source[1], counter + 127)[0];
    const Value kind = extract(load({kinds, source[0] * paths + path, guard}), b.integer(0), 2);
    std::array<Value, 4> angles, shuffle;
    for (int a = 0; a < 4; ++a) {
      angles[a] = of_path(a);
      shuffle[a] = (kind * kShuffles + extract(choices, b.integer(8 * a), 8)) * (kRays + 1);
    }
    const Value amplitude = of_path(kAmplitude);
    const Value specular = of_path(kSpecular);
    const Value ray_count = of_path(kRayCount);
    std::vector<ComplexSum> sums;
    sums.reserve(tile.receivers * tile.transmitters);
    for (int i = 0; i < tile.receivers * tile.transmitters; ++i) sums.emplace_back(team);
    b.loop(
        b.integer(kRays + 1),
        [&](Value ray) {
          const auto bearing = [&](std::size_t end, int row) {
            const auto of_end = [&](std::size_t offset) { return number(end + offset); };
            const auto angle = [&](int a, std::size_t spread) {
              const Value offset = load({shuffles, shuffle[a] + ray});
              return angles[a] + offset * of_end(spread);
            };
            const Value azimuth = angle(row, offsetof(EndRecord, azimuth_spread));
            return Bearing(team, of_end, azimuth,
                           angle(row + 1, offsetof(EndRecord, zenith_spread)));
          };
          const Bearing arrival = bearing(offsetof(RayLinkRecord, receiver), kArrivalAzimuth);
          const Bearing departure =
              bearing(offsetof(RayLinkRecord, transmitter), kDepartureAzimuth);

          const Value draw = counter + convert(ray, Type::word);
          const auto phases = moment.random(first_link + moment.link, draw);
          const auto uniforms = moment.random(source[1], draw + 32);
          const Value radius = apply(
              Function::sqrt,
              apply(Function::log, maximum(random_turns(team, uniforms[0]) + 0.5, 0x1p-25)) * -2);
          const Value normal = radius * phasor(random_turns(team, uniforms[1])).re;
          const Value mean = number(offsetof(RayLinkRecord, cross_mean));
          const Value cross = apply(
              Function::exp, mean + normal * number(offsetof(RayLinkRecord, cross_deviation)));

          // Equations 7.5-22 and 7.5-29.
          const Value is_specular = equal(ray, kRays);
          const Value zero = team.number(0);
          const Value size =
              rounded(select(is_specular, specular,
                             select(convert(ray, team.real) < ray_count, amplitude, zero)) *
                      number(offsetof(RayLinkRecord, amplitude)));
          const Value moved = moment.turns(arrival.shift + departure.shift);
          std::array<Complex, 4> matrix;
          for (int i = 0; i < 4; ++i) {
            const Value fixed =
                number(offsetof(RayLinkRecord, specular_turns)) + (i == 3 ? 0.5 : 0);
            const Value phase =
                select(is_specular, fixed, random_turns(team, phases[i / 2], i % 2 * 16));
            const Value weight = i % 3 == 0 ? size : select(is_specular, zero, size * cross);
            matrix[i] = moment.wave(phase + moved) * weight;
            matrix[i] = {rounded(matrix[i].re), rounded(matrix[i].im)};
          }
          std::vector<Field> received;
          for (int r = 0; r < tile.receivers; ++r) {
            const Field f =
                arrival.at(moment, antennas, across * tile.transmitters + first_receiver + r);
            received.push_back(
                {f[0] * matrix[0] + f[1] * matrix[2], f[0] * matrix[1] + f[1] * matrix[3]});
          }
          for (int t = 0; t < tile.transmitters; ++t) {
            const Field sent = departure.at(moment, antennas, first_transmitter + t);
            for (int r = 0; r < tile.receivers; ++r) {
              for (int part = 0; part < 2; ++part)
                sums[r * tile.transmitters + t].add(received[r][part], sent[part]);
            }
          }
        },
        true);
    for (int i = 0; i < std::ssize(sums); ++i) {
      const Value r = first_receiver + i / tile.transmitters;
      const Value t = first_transmitter + i % tile.transmitters;
      const Value pair =
          within(within(moment.row * receivers + r, runtime::kOffsets) * transmitters + t,
                 runtime::kOffsets);
      const Value is_there = both(both(r < receivers, t < transmitters), team.is_live);
      store_complex({out, (pair * paths + path) * 2, both(guard, is_there)}, sums[i].get());
    }
  });
}

}  // namespace

RayTile ray_tile(std::int64_t receivers, std::int64_t transmitters) {
  return receivers > 2 || transmitters > 4 ? RayTile{4, 8} : RayTile{2, 4};
}

TeamKernel rays_kernel(const RayTile& tile) {
  return {fmt::format("rays_{}x{}", tile.receivers, tile.transmitters),
          [=](Team& team) { rays(team, tile); }};
}

}  // namespace undula::channel
