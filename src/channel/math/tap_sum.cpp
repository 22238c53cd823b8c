#include "channel/math/tap_sum.hpp"

#include "core/integers.hpp"

namespace undula::channel {
namespace {

using codegen::Function;

constexpr int kFirstGain = 4;
constexpr int kLanes = 16;
constexpr int kSkew = 16;  // Keeps the rows of a vector's terms out of each other's cache sets.

void store_apart(const codegen::Place& room, Value index, int distance, Complex value) {
  store({room.memory, room.index + index}, value.re);
  store({room.memory, room.index + index + distance}, value.im);
}

Complex load_apart(const codegen::Place& room, Value index, int distance) {
  return {load({room.memory, room.index + index}),
          load({room.memory, room.index + index + distance})};
}

}  // namespace

std::vector<Complex> rotated(std::vector<Complex> gains, Complex by) {
  by = {rounded(by.re), rounded(by.im)};
  for (Complex& gain : gains) gain = gain * by;
  return gains;
}

TapSum::TapSum(Team& team, const Tile& tile, bool is_even, bool sums_often)
    : team_(team),
      tile_(tile),
      is_even_(is_even),
      numbers_(static_cast<int>(round_up(kFirstGain + 2 * tile.rows, 4))),
      width_(team.traits.is_vector ? 1 : 16 / codegen::size_of(team.real)),
      room_(team.reserve(numbers_ * (tile.chunk + (team.traits.is_vector ? kSkew : 0)))) {
  if (!team.traits.is_vector || !is_even || !sums_often) return;
  lanes_ = team.reserve(2 * kLanes * tile.chunk);
  turns_ = team.reserve(2 * tile.chunk);
}

// A vector writes many terms at once, and a thread reads many numbers of one term.
codegen::Place TapSum::place(Value term, int number, Value guard) const {
  const Value index =
      team_.traits.is_vector ? term + number * (tile_.chunk + kSkew) : term * numbers_ + number;
  return {room_.memory, room_.index + index, guard};
}

Value TapSum::stage(Value chunk, Value count, const std::function<Term(Value, Value)>& make) const {
  codegen::Builder& b = team_.builder;
  const Value first = chunk * tile_.chunk;
  const Value staged = within(minimum(count - first, tile_.chunk), {0, tile_.chunk});
  b.barrier();
  team_.spread(staged, [&](Value i, Value guard) {
    const Term term = make(first + i, guard);
    std::vector<Value> numbers(numbers_, team_.number(0));
    numbers[0] = term.rate.high;
    numbers[1] = term.rate.low;
    if (is_even_ && tile_.points > 1) {
      const Complex step =
          phasor(fraction(team_, term.rate * Long{convert(team_.size, team_.real)}));
      numbers[2] = step.re;
      numbers[3] = step.im;
    }
    for (int row = 0; row < tile_.rows; ++row) {
      numbers[kFirstGain + 2 * row] = term.gains[row].re;
      numbers[kFirstGain + 2 * row + 1] = term.gains[row].im;
    }
    for (int n = 0; n < numbers_; n += width_)
      b.store(place(i, n, team_.traits.is_vector ? Value() : guard),
              std::span(numbers).subspan(n, width_));
  });
  b.barrier();
  if (!lanes_) return staged;
  b.loop(staged, [&](Value term) {
    const Complex own =
        turn({load(place(term, 0)), load(place(term, 1))}, {convert(team_.member, team_.real)});
    store_apart(*lanes_, term * (2 * kLanes) + team_.member, kLanes, own);
  });
  return staged;
}

TapSum::Term TapSum::even_term(std::vector<Complex> gains, Long delay, Long start, Long spacing,
                               Value middle) const {
  // Positions may be halves, so two turns are the least that can be dropped.
  const Long rate = reduced(-(spacing * delay), 2);
  const Value turns = fraction(team_, rate * Long{middle}) - fraction(team_, start * delay);
  return {narrowed(team_, rate),
          rotated(std::move(gains), phasor(turns - apply(Function::rint, turns)))};
}

Complex TapSum::Sums::at(int row, int point, bool is_mirrored) const {
  const Complex by_cosine = by_cosine_[point * rows_ + row].get();
  if (by_sine_.empty()) return by_cosine;
  const Complex by_sine = times_i(by_sine_[point * rows_ + row].get());
  return is_mirrored ? by_cosine - by_sine : by_cosine + by_sine;
}

TapSum::Sums TapSum::zeros() const {
  Sums sums;
  sums.rows_ = tile_.rows;
  for (int i = 0; i < tile_.rows * tile_.points; ++i) {
    sums.by_cosine_.emplace_back(team_);
    if (is_even_) sums.by_sine_.emplace_back(team_);
  }
  return sums;
}

Complex TapSum::turn(Long rate, Long position) const {
  const auto product = [&] { return position.high * rate.high; };
  // Adding this rounds a small number to a whole one, faster than a GPU's own rounding.
  const long double shift = team_.real == codegen::Type::float32 ? 0x1.8p23L : 0x1.8p52L;
  const auto whole = [&](Value small) {
    return team_.traits.is_vector ? apply(Function::rint, small) : rounded(small + shift) - shift;
  };
  if (is_even_) return quick_phasor(team_, product() - whole(product()) + position.high * rate.low);
  const Value turns = product() - apply(Function::rint, product()) + position.high * rate.low +
                      position.low * rate.high;
  return quick_phasor(team_, turns - whole(turns));
}

void TapSum::add(const Sums& sums, Value staged, std::span<const Long> positions) const {
  if (turns_) {
    team_.spread(staged, [&](Value i, Value /*guard*/) {
      store_apart(*turns_, i, tile_.chunk,
                  turn({load(place(i, 0)), load(place(i, 1))}, positions[0]));
    });
  }
  const Long own{rounded(positions[0].high + convert(team_.member, team_.real))};
  team_.builder.loop(staged, [&](Value term) {
    std::vector<Value> numbers;
    const auto number = [&](int n) {
      while (std::ssize(numbers) <= n + 1) {
        const auto more = team_.builder.load(place(term, static_cast<int>(numbers.size())), width_);
        numbers.append_range(more);
      }
      return Complex{numbers[n], numbers[n + 1]};
    };
    const Long rate{number(0).re, number(0).im};
    std::vector<Complex> phasors;
    phasors.reserve(tile_.points);
    for (int point = 0; point < tile_.points; ++point) {
      if (!is_even_ || (point == 0 && !turns_)) {
        phasors.push_back(turn(rate, is_even_ ? own : positions[point]));
      } else if (point > 0) {
        phasors.push_back(phasors.back() * number(2));
      } else {
        phasors.push_back(load_apart(lanes_.value(), term * (2 * kLanes) + team_.member, kLanes) *
                          load_apart(*turns_, term, tile_.chunk));
      }
    }
    for (int row = 0; row < tile_.rows; ++row) {
      const Complex gain = number(kFirstGain + 2 * row);
      for (int point = 0; point < tile_.points; ++point) {
        const int i = point * tile_.rows + row;
        if (!is_even_) {
          sums.by_cosine_[i].add(gain, phasors[point]);
          continue;
        }
        sums.by_cosine_[i].add(gain, phasors[point].re);
        sums.by_sine_[i].add(gain, phasors[point].im);
      }
    }
  });
}

MirroredRun::MirroredRun(const Team& team, Value count, Value first)
    : team_(team), count_(count), first_(first) {}

Long MirroredRun::first_position() const {
  return {rounded(convert(first_ * 2 - count_ + 1, team_.real) * 0.5)};
}

Value MirroredRun::index(int point, bool is_mirrored) const {
  const Value pair = first_ + team_.size * point + team_.member;
  return is_mirrored ? count_ - 1 - pair : pair;
}

// The middle point of an odd count is its own image.
Value MirroredRun::guard(int point, bool is_mirrored) const {
  return both(index(point, false) < (count_ + (is_mirrored ? 0 : 1)) / 2, team_.is_live);
}

}  // namespace undula::channel
