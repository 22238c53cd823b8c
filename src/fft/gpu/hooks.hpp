#pragma once

#include <array>

#include "fft/gpu/parameters.hpp"

namespace undula::fft::gpu {

// Points that differ along one dimension only, at even distances.
struct Line {
  std::vector<Value> start;  // A coordinate for each dimension.
  Value exists;              // False in the unused part of a tile. May be absent.
  int count = 1;
  size_t dimension = 0;
  int64_t step = 0;

  std::vector<Value> point(int i) const;
};

// A problem's ports and filter as symbolic code.
class Hooks {
 public:
  // `starts` is where the problem's entries of Slot::starts begin, if it has any.
  Hooks(Parameters& parameters, const Problem& problem, Value starts)
      : parameters_(parameters),
        builder_(parameters.builder()),
        problem_(problem),
        starts_(starts) {}

  // `permuted` stands in for the port's permutation if it is given.
  Complex load(const Port& port, Role role, const Line& line, int i, Value permuted = {});
  void store(const Port& port, Role role, const Line& line, int i, Complex value,
             Value permuted = {});

  // A port's factors, and on load the problem's tangle.
  void after_load(const Line& line, std::vector<Complex>& values);
  void before_store(const Port& port, const Line& line, std::vector<Complex>& values);
  void filter(const Line& line, Value is_active, std::vector<Complex>& values);
  // The points that untangling one point takes: its mirror image, and with point 0 also that of
  // point m / 2 if no line has that one. Their values follow the point's own in `values`.
  std::vector<Line> images(const Line& point, bool lacks_middle) const;
  void untangle_and_store(const Line& point, const std::vector<Complex>& values);

  void turn_back(bool is_on_way_back) {
    constants_ = is_on_way_back ? Role::constants_again : Role::constants;
  }

  // The source at which a port's permutation takes the value position + 1.
  Value unpermuted(const Port& port, Value position);
  // exp(-2 pi i k multiple / n) for 0 <= k < count, from a table.
  Complex tabulated_root(Value k, int64_t count, int64_t multiple, int64_t n);

 private:
  // Of a real part (0) or an imaginary part (1).
  Value evaluate(const Index& index, const std::vector<Value>& at, Value mapped = {},
                 int part = 0) const;
  Value mapping(const Port& port, const std::vector<Value>& at, Value guard, int part);
  codegen::Place place(const Port& port, const Line& line, int i, int part, Value permuted = {});

  Complex looked_up(const Lookup& lookup, const Port& port, const Line& line, int i, bool by_part);
  std::vector<Complex> twiddles(const Twiddle& twiddle, const Port& port, const Line& line);
  void multiply_parts(const Port& port, const Line& line, std::vector<Complex>& values);
  void multiply_points(const Port& port, const Line& line, std::vector<Complex>& values);
  void conjugate_way_back(const Port& port, const Line& line, std::vector<Complex>& values) const;
  Line reflected(Line point, bool along_tangle) const;
  Line middle(Line point) const;
  Complex load_tangled(const Port& port, const Line& point);
  void finish_load(const Port& port, const Line& line, std::vector<Complex>& values);

  Parameters& parameters_;
  codegen::Builder& builder_;
  const Problem& problem_;
  Value starts_;
  Role constants_ = Role::constants;
  // Where things are among the constants and the integers.
  std::map<std::tuple<Lookup, std::optional<Permutation>, bool>, Index> lookups_;
  std::map<std::array<int64_t, 3>, int64_t> roots_;
  std::map<std::pair<Permutation, bool>, int64_t> permutations_;
  std::map<int, Value> loaded_starts_;  // By the value that indexes them.
};

// Whether the two parts of a port's points can move as one access.
bool moves_in_pairs(const Port& port);

}  // namespace undula::fft::gpu
