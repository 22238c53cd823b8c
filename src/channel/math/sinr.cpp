// From every sector's taps to each layer's SINR behind an LMMSE receiver, with H kept in registers.
#include <fmt/format.h>

#include <bit>
#include <set>

#include "channel/math/kernels.hpp"

namespace undula::channel {
namespace {

using codegen::Function;
using codegen::load_complex;
using codegen::MemoryRef;
using codegen::Type;
using codegen::Variable;

using Column = std::vector<Complex>;

// The covariance of noise and interference at one frequency, over the noise, as L D L^H. The matrix
// itself would lose the noise to rounding beside a strong interferer.
class Covariance {
 public:
  Covariance(const Team& team, int size, const Covariance* start = nullptr) : size_(size) {
    for (int i = 0; i < size; ++i) {
      diagonal_.emplace_back(start != nullptr ? start->diagonal_[i].get() : team.number(1));
      for (int j = 0; j < i; ++j) {
        below_.emplace_back(team);
        if (start != nullptr) below_.back().add(start->below_[below_.size() - 1].get());
      }
    }
  }

  // Adds g g^H, by Givens rotations without roots (Gentleman, 1973).
  void add(Column g) const {
    Value weight = like(g[0].re, 1);
    for (int k = 0; k < size_; ++k) {
      const Complex weighed{rounded(g[k].re * weight), rounded(g[k].im * weight)};
      const Value before = diagonal_[k].get();
      const Value after = before + weighed.re * g[k].re + weighed.im * g[k].im;
      diagonal_[k].set(after);
      const Value inverse = like(after, 1) / after;
      const Value kept = rounded(before * inverse);
      const Complex taken{rounded(weighed.re * inverse), rounded(-weighed.im * inverse)};
      weight = rounded(weight * kept);
      for (int i = k + 1; i < size_; ++i) {
        const Complex old = below(i, k).get();
        below(i, k).set(old * kept + taken * g[i]);
        g[i] = g[i] - old * g[k];
      }
    }
  }

  // g^H C^-1 g.
  Value sinr(Column g) const {
    Value sum = like(g[0].re, 0);
    for (int k = 0; k < size_; ++k) {
      sum = sum + (g[k].re * g[k].re + g[k].im * g[k].im) / diagonal_[k].get();
      for (int i = k + 1; i < size_; ++i) g[i] = g[i] - below(i, k).get() * g[k];
    }
    return sum;
  }

 private:
  const ComplexSum& below(int i, int k) const { return below_[i * (i - 1) / 2 + k]; }

  int size_;
  std::vector<Variable> diagonal_;
  std::vector<ComplexSum> below_;
};

class SinrWriter {
 public:
  SinrWriter(Team& team, const SinrTile& tile, int chunk)
      : team_(team),
        b_(team.builder),
        tile_(tile),
        chunk_(chunk),
        sum_(team, {tile.receivers * tile.layers, tile.points, chunk}, true, false),
        out_(team.output("out")),
        gains_(team.input("gains", team.real)),
        delays_(team),
        precoders_(team.input("precoders", team.real)) {
    const auto stretches = team.input("stretches", Type::word);
    const auto spacings = team.input("spacings", team.wide);
    const auto scales = team.input("scales", team.real);
    const auto field = [&](std::size_t offset, int bits = 30) {
      return extract(load({stretches, team.item * 8 + offset / 4}), b_.integer(0), bits);
    };
    user_ = field(offsetof(StretchRecord, user));
    subband_ = field(offsetof(StretchRecord, subband));
    first_ = field(offsetof(StretchRecord, first));
    count_ = field(offsetof(StretchRecord, count));
    serving_ = field(offsetof(StretchRecord, serving));
    mask_ = load({stretches, team.item * 8 + offsetof(StretchRecord, layers) / 4});
    const auto spacing = [&](int which) {
      const Complex parts =
          load_complex({spacings, field(offsetof(StretchRecord, spacing)) * 4 + 2 * which});
      return widened(team, parts.re, parts.im);
    };
    start_ = spacing(0);
    spacing_ = spacing(1);
    scale_ = load({scales, user_});
    sectors_ = team.divisor("sectors");
    receivers_ = team.divisor("receivers");
    transmitters_ = team.divisor("transmitters");
    layers_ = team.divisor("layers");
    paths_ = team.divisor("paths");
    points_ = team.divisor("points");
    subbands_ = team.divisor("subbands");
    delay_stride_ = team.count("delay_stride");
    has_own_ = equal(team.count("has_own_precoders"), 1);
  }

  void write() {
    const MirroredRun run(team_, count_, b_.integer(0));
    const int sides = 2 * tile_.points;
    std::vector<Covariance> others;
    others.reserve(sides);
    for (int side = 0; side < sides; ++side) others.emplace_back(team_, tile_.receivers);
    b_.loop(
        sectors_ - 1,
        [&](Value i) {
          const Value sector = select(i < serving_, i, i + 1);
          each_layer(run, sector, sector,
                     [&](Value /*layer*/, int side, const Column& g) { others[side].add(g); });
        },
        true);
    // Taking a layer out of the sum again would cancel its digits, so each gets a sum of its own.
    b_.loop(
        layers_,
        [&](Value wanted) {
          std::vector<Covariance> all;
          std::vector<ComplexSum> own;
          for (int side = 0; side < sides; ++side) {
            all.emplace_back(team_, tile_.receivers, &others[side]);
            for (int r = 0; r < tile_.receivers; ++r) own.emplace_back(team_);
          }
          const Value precoder = select(has_own_, sectors_ + user_, serving_);
          each_layer(run, serving_, precoder, [&](Value layer, int side, const Column& g) {
            const Value is_wanted = equal(layer, wanted);
            b_.branch(is_wanted, [&] {
              for (int r = 0; r < tile_.receivers; ++r) own[side * tile_.receivers + r].add(g[r]);
            });
            b_.branch(select(is_wanted, b_.truth(false), b_.truth(true)),
                      [&] { all[side].add(g); });
          });
          const Value start = (user_ * layers_ + wanted) * points_ + first_;
          const Value is_allocated = equal(extract(mask_, wanted, 1), 1);
          for (int side = 0; side < sides; ++side) {
            Column g;
            for (int r = 0; r < tile_.receivers; ++r)
              g.push_back(own[side * tile_.receivers + r].get());
            const Value sinr = all[side].sinr(g) + kLeastSinr;
            store({out_, start + run.index(side / 2, side % 2 == 1),
                   both(run.guard(side / 2, side % 2 == 1), is_allocated)},
                  sinr);
          }
        },
        true);
  }

 private:
  // Hands over the columns of H W at each of the thread's frequencies.
  void each_layer(const MirroredRun& run, Value sector, Value precoder,
                  const std::function<void(Value layer, int side, const Column&)>& take) const {
    b_.loop((layers_ + (tile_.layers - 1)) / tile_.layers,
            [&](Value group) {
              const Value first_layer = group * tile_.layers;
              const TapSum::Sums sums = sum_.zeros();
              b_.loop((paths_ + (chunk_ - 1)) / chunk_,
                      [&](Value chunk) {
                        const Value staged =
                            sum_.stage(chunk, paths_, [&](Value path, Value guard) {
                              return precoded(sector, precoder, first_layer, path, guard);
                            });
                        sum_.add(sums, staged, std::array{run.first_position()});
                      },
                      true);
              for (int layer = 0; layer < tile_.layers; ++layer) {
                for (int side = 0; side < 2 * tile_.points; ++side) {
                  Column g;
                  for (int r = 0; r < tile_.receivers; ++r)
                    g.push_back(sums.at(layer * tile_.receivers + r, side / 2, side % 2 == 1));
                  take(first_layer + layer, side, g);
                }
              }
            },
            true);
  }

  // The precoder acts on the taps, which are far fewer than the frequencies.
  TapSum::Term precoded(Value sector, Value precoder, Value first_layer, Value path,
                        Value guard) const {
    const Value link = within(user_ * sectors_ + sector, runtime::kCounts);
    const Long delay = delays_.at(link * delay_stride_ + path, guard);
    std::vector<ComplexSum> sums;
    sums.reserve(tile_.layers * tile_.receivers);
    for (int i = 0; i < tile_.layers * tile_.receivers; ++i) sums.emplace_back(team_);
    const Value matrix = within(precoder * subbands_ + subband_, runtime::kCounts);
    b_.loop(transmitters_, [&](Value t) {
      Column weights;
      for (int layer = 0; layer < tile_.layers; ++layer) {
        const Value index =
            within(matrix * transmitters_ + t, runtime::kOffsets) * layers_ + first_layer + layer;
        weights.push_back(load_complex({precoders_, index * 2, first_layer + layer < layers_}));
      }
      for (int r = 0; r < tile_.receivers; ++r) {
        const Value row =
            within(within(link * receivers_ + r, runtime::kOffsets) * transmitters_ + t,
                   runtime::kOffsets);
        const Complex gain = load_complex(
            {gains_, (row * paths_ + path) * 2, both(guard, b_.integer(r) < receivers_)});
        for (int layer = 0; layer < tile_.layers; ++layer)
          sums[layer * tile_.receivers + r].add(gain, weights[layer]);
      }
    });
    Column gains;
    for (const ComplexSum& sum : sums) {
      const Complex scaled = sum.get() * scale_;
      gains.push_back({rounded(scaled.re), rounded(scaled.im)});
    }
    return sum_.even_term(gains, delay, start_, spacing_, convert(count_ - 1, team_.wide) * 0.5);
  }

  Team& team_;
  codegen::Builder& b_;
  SinrTile tile_;
  int chunk_;
  TapSum sum_;
  MemoryRef out_, gains_;
  Delays delays_;
  MemoryRef precoders_;
  Value user_, subband_, first_, count_, serving_, mask_, scale_;
  Long start_, spacing_;
  Value sectors_, receivers_, transmitters_, layers_, paths_, points_, subbands_, delay_stride_,
      has_own_;
};

// -beta log(mean(exp(-sinr / beta))), about the least SINR so that nothing underflows.
void eesm(Team& team) {
  const auto effective = team.output("effective");
  const auto sinrs = team.input("sinrs", team.real);
  const auto betas = team.input("betas", team.real);
  const Value count = team.divisor("count");
  const Value zero = team.number(0);
  const auto each = [&](const std::function<void(Value, Value)>& take) {
    team.spread(count, [&](Value i, Value guard) {
      const Value sinr = load({sinrs, team.item * count + i, guard});
      take(sinr, sinr < kLeastSinr / 2);
    });
  };
  const Value huge = team.number(3e38);
  const Variable low(huge);
  each([&](Value sinr, Value is_unused) {
    low.set(minimum(low.get(), select(is_unused, huge, sinr)));
  });
  const Value least = team.reduce(low.get(), [](Value a, Value b) { return minimum(a, b); });
  const Value beta = load({betas, team.item});
  const Value rate = team.number(1) / beta;
  const Variable sum(zero);
  const Variable less_one(zero);
  const Variable used(zero);
  each([&](Value sinr, Value is_unused) {
    const Value exponent = maximum(select(is_unused, zero, (least - sinr) * rate), -80);
    const Value one = select(is_unused, zero, team.number(1));
    sum.set(sum.get() + one * apply(Function::exp, exponent));
    less_one.set(less_one.get() + apply(Function::expm1, exponent));
    used.set(used.get() + one);
  });
  const auto total = [&](const Variable& part) {
    return team.reduce(part.get(), [](Value a, Value b) { return a + b; });
  };
  const Value n = total(used);
  const Value mean = total(sum) / n;
  const Value mean_less_one = total(less_one) / n;
  const Value logarithm =
      select(mean < 0.5, apply(Function::log, mean), apply(Function::log1p, mean_less_one));
  store({effective, team.item, both(team.member < 1, team.is_live)},
        select(n < 1, zero, least - beta * logarithm));
}

}  // namespace

SinrTile sinr_tile(int receivers, int layers, bool is_narrow) {
  const int rows = static_cast<int>(std::bit_ceil(static_cast<unsigned>(receivers)));
  return {rows, rows <= 2 && layers > 1 ? 2 : 1, is_narrow || rows > 4 ? 1 : rows > 2 ? 2 : 3};
}

TeamKernel sinr_kernel(const SinrTile& tile, int chunk) {
  return {fmt::format("sinr_{}x{}x{}", tile.receivers, tile.layers, tile.points),
          [=](Team& team) { SinrWriter(team, tile, chunk).write(); }};
}

TeamKernel eesm_kernel() { return {"eesm", eesm}; }

std::vector<TeamKernel> sinr_kernels() {
  std::set<SinrTile> tiles;
  for (int receivers = 1; receivers <= kMostReceivers; ++receivers) {
    for (const int layers : {1, 2}) {
      for (const bool is_narrow : {false, true})
        tiles.insert(sinr_tile(receivers, layers, is_narrow));
    }
  }
  std::vector<TeamKernel> kernels{eesm_kernel()};
  for (const SinrTile& tile : tiles) kernels.push_back(sinr_kernel(tile, kVectorChunk));
  return kernels;
}

}  // namespace undula::channel
