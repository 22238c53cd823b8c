#pragma once

#include <optional>

#include "channel/math/phasor.hpp"

namespace undula::channel {

// What one thread sums.
struct Tile {
  int rows = 1;
  int points = 1;  // Where positions are even, each has a mirror image too.
  int chunk = 32;  // The most terms that a team stages at once.

  auto operator<=>(const Tile&) const = default;
};

// sum[row][point] = sum over terms of gain[row][term] exp(2 pi i rate[term] position[point]).
// A team stages the terms in its shared memory, and then each member sums them for its own points.
//
// Even positions are whole or half numbers, and a member's are a team's size apart. Positions m and
// -m have conjugate phasors, so they share their multiplications.
class TapSum {
 public:
  // With `sums_often`, each staged term is summed for many points of each member.
  TapSum(Team& team, const Tile& tile, bool is_even, bool sums_often);

  struct Term {
    Long rate;  // Of the real type.
    std::vector<Complex> gains;
  };
  // Of `count` terms, those of one chunk. `make` gets a term's number and a guard.
  Value stage(Value chunk, Value count, const std::function<Term(Value, Value)>& make) const;

  // The term for exp(-2 pi i f delay) at f = start + (middle + position) spacing.
  Term even_term(std::vector<Complex> gains, Long delay, Long start, Long spacing,
                 Value middle) const;

  class Sums {
   public:
    Complex at(int row, int point, bool is_mirrored = false) const;

   private:
    friend class TapSum;
    int rows_ = 0;
    std::vector<ComplexSum> by_cosine_, by_sine_;
  };
  Sums zeros() const;
  // Even positions need only that of the team's first member.
  void add(const Sums& sums, Value staged, std::span<const Long> positions) const;

 private:
  codegen::Place place(Value term, int number, Value guard = {}) const;
  Complex turn(Long rate, Long position) const;

  Team& team_;
  Tile tile_;
  bool is_even_;
  int numbers_;  // For each term: its rate, the phasor of a step, and its gains.
  int width_;
  codegen::Place room_;
  // A vector has no sines of its own. It keeps the phasors of its lanes' numbers, and turns them
  // all by that of the first position.
  std::optional<codegen::Place> lanes_, turns_;
};

// A run of evenly spaced points, as a team's members share it out in mirrored pairs.
class MirroredRun {
 public:
  // `first` is the team's first pair.
  MirroredRun(const Team& team, Value count, Value first);

  Long first_position() const;
  Value index(int point, bool is_mirrored) const;
  Value guard(int point, bool is_mirrored) const;

 private:
  const Team& team_;
  Value count_, first_;
};

std::vector<Complex> rotated(std::vector<Complex> gains, Complex by);

}  // namespace undula::channel
