// H(f) = sum of gain exp(-2 pi i f delay), its adjoint, and its normalisation.
#include <fmt/format.h>

#include "channel/math/kernels.hpp"
#include "core/integers.hpp"

namespace undula::channel {
namespace {

using codegen::load_complex;
using codegen::MemoryRef;
using codegen::Place;
using codegen::Type;
using runtime::kCounts;
using runtime::kOffsets;

Long long_argument(const Team& team, const std::string& name) {
  const Value high = team.builder.argument(name + "_high", team.wide);
  return widened(team, high, team.builder.argument(name + "_low", team.wide));
}

class ResponseWriter {
 public:
  ResponseWriter(Team& team, Sweep sweep, const Tile& tile, std::optional<bool> is_ragged,
                 const std::optional<KnownLinks>& known)
      : team_(team),
        known_(known),
        b_(team.builder),
        sweep_(sweep),
        tile_(tile),
        sum_(team, tile, sweep == Sweep::even, true),
        out_(b_.memory("out", codegen::Space::streamed, team.real)),
        in_(team.input("in", team.real)),
        delays_(team) {
    const auto links = team.input("links", Type::integer);
    const auto owners = team.input("owners", Type::word);
    row_offsets_ = team.input("row_offsets", Type::integer);
    frequencies_ = team.input("frequencies", team.real);
    const Value given = equal(team.count("is_ragged"), 1);
    is_ragged_ = is_ragged ? b_.truth(*is_ragged) : given;
    is_dense_ = select(is_ragged_, b_.truth(false), b_.truth(true));
    locate(links, owners);
    in_step_ = team.offset("in_step");
    delay_step_ = team.offset("delay_step");
    start_ = long_argument(team, "start");
    spacing_ = long_argument(team, "spacing");
  }

  void write() {
    const Value chunks = maximum((terms_ + (tile_.chunk - 1)) / tile_.chunk, 1);
    const Value per_round = team_.size * (tile_.points * (sweep_ == Sweep::even ? 2 : 1));
    b_.repeat(within(chunks, kCounts), [&](Value chunk) {
      const Value staged =
          sum_.stage(chunk, terms_, [&](Value i, Value guard) { return term(i, guard); });
      b_.repeat((count_ + per_round - 1) / per_round, [&](Value round) {
        sum_round(staged, within(round * team_.size * tile_.points, kCounts), chunk);
      });
    });
  }

 private:
  // Inputs come to the cache in bursts, for a steady trickle of reads slows the writes.
  void prefetch(const KnownLinks& known, Value links) const {
    constexpr int64_t kBurstBytes = 2 << 20, kPieces = 128;
    const int64_t reals = 2 * known.rows * known.terms;
    const int64_t bytes = reals * codegen::size_of(team_.real);
    const int64_t piece = kBurstBytes / kPieces / std::max<int64_t>(bytes, 1);  // In links.
    if (!known.is_packed || piece * known.terms < 8 || !team_.traits.prefetches) return;
    const int64_t burst = piece * kPieces;
    const Value turn = team_.item % (burst * known.per_link);
    const Value first = team_.item / (burst * known.per_link) * burst + burst / 2 + turn * piece;
    b_.branch(both(both(turn < kPieces, team_.member < 1), first + piece < links), [&] {
      b_.prefetch({in_, first * reals}, b_.integer(piece * bytes));
      delays_.prefetch(first * known.terms, piece * known.terms);
    });
  }

  void locate(MemoryRef links, MemoryRef owners) {
    const Value link_count = team_.count("link_count");
    const Value dense_terms = team_.count("terms");
    const Value dense_points = team_.divisor("points");
    const Value block = team_.divisor("block");
    const Value per_link = team_.divisor("per_link");
    if (known_) prefetch(*known_, link_count);
    const Value owner = extract(load({owners, team_.item, is_ragged_}), b_.integer(0), 30);
    const Value link = select(is_ragged_, owner, team_.item / per_link);
    const Value record = link * select(is_ragged_, b_.integer(8), b_.integer(4));
    const auto two = [&](int first, codegen::Range range) {
      return b_.load({links, record + first, first < 4 ? Value() : is_ragged_}, 2, range);
    };
    auto starts = two(0, kOffsets);
    auto out_and_rows = two(2, kOffsets);
    if (known_) out_and_rows[1] = b_.integer(known_->rows);
    if (known_ && known_->link_strides) {
      const auto& strides = *known_->link_strides;
      const auto start = [&](int which) { return within(link * strides[which], kOffsets); };
      starts = {start(0), start(1)};
      out_and_rows[0] = start(2);
    }
    const auto terms_and_first = two(4, kCounts);
    const auto points_and_item = two(6, kCounts);
    in_start_ = starts[0];
    delays_start_ = starts[1];
    terms_ = select(is_ragged_, terms_and_first[0], dense_terms);
    points_ = within(select(is_ragged_, points_and_item[0], dense_points), {1, kCounts.high});
    const Value local =
        within(team_.item - select(is_ragged_, points_and_item[1], link * per_link), kCounts);
    const Value blocks = within((points_ + block - 1) / block, {1, kCounts.high});
    const Value begin = within(local % blocks * block, kCounts);
    first_row_ = within(local / blocks * tile_.rows, kCounts);
    rows_ =
        within(minimum(within(out_and_rows[1], kCounts) - first_row_, tile_.rows), {1, tile_.rows});
    count_ = within(minimum(points_ - begin, block), {1, kCounts.high});
    first_point_ = terms_and_first[1] + begin;
    out_start_ = out_and_rows[0] + begin;
  }

  Value row_offset(int row, bool is_out) const {
    if (known_ && known_->row_strides)
      return (first_row_ + row) * (*known_->row_strides)[is_out ? 1 : 0];
    const Value listed =
        load({row_offsets_, (first_row_ + row) * 2 + (is_out ? 1 : 0), is_dense_}, kOffsets);
    return select(is_ragged_, (first_row_ + row) * (is_out ? points_ : terms_), listed);
  }

  Long frequency(Value i, Value guard) const {
    const Complex parts = load_complex({frequencies_, i * 2, guard});
    return {parts.re, parts.im};
  }

  Long delay(Value i, Value guard) const {
    return delays_.at(delays_start_ + i * delay_step_, guard);
  }

  // A table holds frequencies less `start`, which leaves few turns for the sums to drop.
  TapSum::Term term(Value i, Value guard) const {
    std::vector<Complex> gains(tile_.rows);
    const Value first = in_start_ + i * in_step_;
    for (int row = 0; row < tile_.rows; ++row) {
      gains[row] = load_complex(
          {in_, (first + row_offset(row, false)) * 2, both(guard, b_.integer(row) < rows_)});
    }
    if (sweep_ == Sweep::adjoint) return {frequency(i, guard), gains};
    const Long late = delay(i, guard);
    if (sweep_ == Sweep::any)
      return {narrowed(team_, -late), rotated(gains, phasor(-fraction(team_, start_ * late)))};
    return sum_.even_term(gains, late, start_, spacing_,
                          convert(first_point_ * 2 + count_ - 1, team_.wide) * 0.5);
  }

  void sum_round(Value staged, Value first, Value chunk) const {
    const TapSum::Sums sums = sum_.zeros();
    const MirroredRun run(team_, count_, first);
    const bool is_even = sweep_ == Sweep::even;
    const auto guard = [&](int point, bool is_mirrored) {
      return is_even ? run.guard(point, is_mirrored)
                     : both(run.index(point, false) < count_, team_.is_live);
    };
    std::vector<Long> positions;
    std::vector<Complex> turns(tile_.points, {team_.number(1), team_.number(0)});
    if (is_even) positions.push_back(run.first_position());
    for (int point = 0; point < tile_.points && !is_even; ++point) {
      const Value i = first_point_ + run.index(point, false);
      if (sweep_ == Sweep::any) {
        positions.push_back(frequency(i, guard(point, false)));
        continue;
      }
      const Long late = delay(i, guard(point, false));
      positions.push_back(narrowed(team_, late));
      turns[point] = phasor(fraction(team_, start_ * late));
    }
    sum_.add(sums, staged, positions);
    std::vector<Value> starts(tile_.rows);
    for (int row = 0; row < tile_.rows; ++row) starts[row] = out_start_ + row_offset(row, true);
    // Adding later chunks to the output also keeps rounding errors from growing with the terms.
    const auto put = [&](bool adds) {
      for (int row = 0; row < tile_.rows; ++row) {
        b_.branch(b_.integer(row) < rows_, [&] {
          for (int i = 0; i < tile_.points * (is_even ? 2 : 1); ++i) {
            const int point = i % tile_.points;
            const bool is_mirrored = i >= tile_.points;
            // A whole vector is stored faster than a part, and past the middle it is right too.
            const bool overlaps = team_.traits.is_vector && !adds;
            const Place place{
                out_, (starts[row] + run.index(point, is_mirrored)) * 2,
                overlaps ? run.index(point, false) < count_ : guard(point, is_mirrored)};
            const Complex value = sums.at(row, point, is_mirrored) * turns[point];
            store_complex(place, adds ? value + load_complex(place) : value);
          }
        });
      }
    };
    b_.branch(equal(chunk, 0), [&] { put(false); });
    b_.branch(b_.integer(0) < chunk, [&] { put(true); });
  }

  Team& team_;
  std::optional<KnownLinks> known_;
  codegen::Builder& b_;
  Sweep sweep_;
  Tile tile_;
  TapSum sum_;
  MemoryRef out_, in_;
  Delays delays_;
  MemoryRef row_offsets_, frequencies_;
  Value is_ragged_, is_dense_, in_step_, delay_step_;
  Long start_, spacing_;
  Value in_start_, delays_start_, out_start_, terms_, points_, first_row_, rows_, first_point_,
      count_;
};

// The array is [outer][runs][sets][run], in reals. Parts of a set are consecutive items.
struct SetPart {
  explicit SetPart(const Team& team) {
    const Value runs = team.divisor("runs");
    const Value sets = team.divisor("sets");
    const Value run = team.offset("run");
    const Value part_size = team.divisor("part_size");
    const Value parts_per_run = team.divisor("parts_per_run");
    parts = within(runs * parts_per_run, {1, kCounts.high});
    const Value set = team.item / parts;
    const Value part = team.item % parts;
    const Value begin = part % parts_per_run * part_size;
    first_part = set * parts;
    start = ((set / sets * runs + part / parts_per_run) * sets + set % sets) * run + begin;
    count = within(minimum(run - begin, part_size), kCounts);
  }

  Value parts, first_part, start, count;
};

// The root of a sum of squares. Those of a weak link's numbers would leave float32 unless scaled.
Value norm_of(Team& team, MemoryRef values, Value start, Value count) {
  const auto each = [&](const std::function<void(Value)>& take) {
    team.spread(count, [&](Value i, Value guard) { take(load({values, start + i, guard})); });
  };
  const auto larger = [](Value a, Value b) { return maximum(a, b); };
  const codegen::Variable largest(team.number(team.real == Type::float32 ? 1e-37 : 1e-300));
  each([&](Value x) { largest.set(larger(largest.get(), larger(x, -x))); });
  const Value unit = team.reduce(largest.get(), larger);
  const Value scale = team.number(1) / unit;
  const codegen::Variable sum(team.number(0));
  each([&](Value x) {
    const Value scaled = rounded(x * scale);
    sum.set(sum.get() + scaled * scaled);
  });
  return apply(codegen::Function::sqrt,
               team.reduce(sum.get(), [](Value a, Value b) { return a + b; })) *
         unit;
}

}  // namespace

Tile response_tile(Sweep sweep, std::int64_t rows, bool is_vector) {
  const int tile = rows > 4 ? 8 : rows > 2 ? 4 : rows > 1 ? 2 : 1;
  if (sweep == Sweep::adjoint) return {tile, 1, kVectorChunk};
  if (is_vector) return {tile, sweep == Sweep::even ? std::min(4, 8 / tile) : 1, kVectorChunk};
  return {tile, sweep == Sweep::even && tile > 2 ? 2 : 4};
}

TeamKernel response_kernel(Sweep sweep, const Tile& tile, std::optional<bool> is_ragged,
                           const std::optional<KnownLinks>& known) {
  return {fmt::format("response_{}_{}x{}", static_cast<int>(sweep), tile.rows, tile.points),
          [=](Team& team) { ResponseWriter(team, sweep, tile, is_ragged, known).write(); },
          is_ragged.value_or(false) ? fmt::format("ragged, by {}", tile.chunk) : ""};
}

// An item is a run of delays, whose start a table gives. Any that is not finite sets the flag.
TeamKernel nonfinite_kernel() {
  return {"find_nonfinite", [](Team& team) {
            const auto flag = team.output("flag");
            const Delays delays(team);
            const auto runs = team.input("runs", Type::integer);
            const Value step = team.offset("step");
            const auto run = team.builder.load({runs, team.item * 2}, 2, kOffsets);
            team.spread(within(run[1], kCounts), [&](Value i, Value guard) {
              const Value delay = delays.at(run[0] + i * step, guard).high;
              const Value is_finite = both(delay < 1e30, -delay < 1e30);
              const Value is_bad = select(is_finite, team.builder.truth(false), team.is_live);
              store({flag, team.builder.integer(0), is_bad}, team.number(1));
            });
          }};
}

TeamKernel norms_kernel() {
  return {"find_norms", [](Team& team) {
            const auto norms = team.output("norms");
            const auto values = team.input("values", team.real);
            const SetPart part(team);
            const Value norm = norm_of(team, values, part.start, part.count);
            store({norms, team.item, both(team.member < 1, team.is_live)}, norm);
          }};
}

TeamKernel normalize_kernel() {
  return {"divide_by_norm", [](Team& team) {
            const auto values = team.output("values");
            const auto norms = team.input("norms", team.real);
            const SetPart part(team);
            const Value root_count = team.builder.argument("root_count", team.real);
            const Value norm = norm_of(team, norms, part.first_part, part.parts);
            const Value scale = select(team.number(0) < norm, root_count / norm, team.number(1));
            team.spread(part.count, [&](Value i, Value guard) {
              const Place place{values, part.start + i, both(guard, team.is_live)};
              store(place, load(place) * scale);
            });
          }};
}

std::vector<TeamKernel> response_kernels() {
  std::vector<TeamKernel> kernels{nonfinite_kernel(), norms_kernel(), normalize_kernel()};
  for (const Sweep sweep : {Sweep::even, Sweep::any, Sweep::adjoint}) {
    for (const int rows : {1, 2, 4, 8})
      kernels.push_back(response_kernel(sweep, response_tile(sweep, rows, true), std::nullopt));
  }
  return kernels;
}

}  // namespace undula::channel
