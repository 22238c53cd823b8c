#pragma once

#include <map>
#include <memory>

#include "fft/math/butterfly.hpp"
#include "fft/tables.hpp"

namespace undula::fft::gpu {

// What a kernel's memory parameter must be given: one of the caller's arrays, or constants.
struct Binding {
  enum class Role { in, out, bypass_in, bypass_out, constants };
  Role role;
  std::function<std::vector<std::byte>()> contents{};
  int same_as = -1;  // In place of contents, an earlier binding.
};

// Points that differ along one dimension only, at even distances.
struct Line {
  std::vector<Value> start;  // A coordinate for each dimension.
  Value exists;              // False in the unused part of a tile. May be absent.
  int count = 1;
  size_t dimension = 0;
  int64_t step = 0;

  std::vector<Value> point(int i) const;
};

// A problem's ports and filter as symbolic code. Constants become parameters of the kernel.
class Hooks {
 public:
  Hooks(codegen::Builder& builder, const Problem& problem, std::vector<Binding>& bindings);

  codegen::MemoryRef array(Binding::Role role, const std::string& name);

  // `permuted` stands in for the port's permutation if it is given.
  Complex load(const Port& port, codegen::MemoryRef memory, const Line& line, int i,
               Value permuted = {});
  void store(const Port& port, codegen::MemoryRef memory, const Line& line, int i, Complex value,
             Value permuted = {});
  void multiply(const Port& port, const Line& line, std::vector<Complex>& values);
  void filter(const Line& line, Value is_active, std::vector<Complex>& values);

  // On a convolution's way back, tables go by other names. A compiler would otherwise keep all that
  // it read on the way out in registers until then.
  void turn_back(bool is_on_way_back) { is_on_way_back_ = is_on_way_back; }

  // The source at which a port's permutation takes the value position + 1.
  Value unpermuted(const Port& port, Value position);
  // exp(-2 pi i k multiple / n) for 0 <= k < count, from a table.
  Complex tabulated_root(Value k, int64_t count, int64_t multiple, int64_t n);

 private:
  struct Constant {
    codegen::MemoryRef memory;
    Index index;
  };

  codegen::MemoryRef constants(codegen::Type type,
                               std::function<std::vector<std::byte>()> contents);
  codegen::MemoryRef current(codegen::MemoryRef table);
  Value evaluate(const Index& index, const std::vector<Value>& at, Value permuted) const;
  Value permute(const Port& port, const std::vector<Value>& at, Value guard);
  codegen::Place place(const Port& port, codegen::MemoryRef memory, const Line& line, int i,
                       Value permuted);
  const Constant& laid_out(const Lookup& lookup);
  std::vector<Complex> twiddles(const Twiddle& twiddle, const Port& port, const Line& line);

  codegen::Builder& builder_;
  const Problem& problem_;
  std::vector<Binding>& bindings_;
  codegen::Type type_;
  Port filter_port_;
  codegen::MemoryRef bypass_in_, bypass_out_, roots_memory_;
  std::shared_ptr<std::vector<std::array<int64_t, 3>>> root_rows_;
  std::map<Lookup, Constant> lookups_;
  bool is_on_way_back_ = false;
  std::map<int, codegen::MemoryRef> renamed_;
  std::map<int, int> binding_of_;  // By the slot of a memory.
  std::map<std::pair<const Port*, bool>, codegen::MemoryRef> permutations_;
};

}  // namespace undula::fft::gpu
