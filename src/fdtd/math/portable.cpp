#include "fdtd/math/portable.hpp"

#include <cstddef>

#include "codegen/complex.hpp"
#include "fdtd/math/in_memory.hpp"

namespace undula::fdtd {
namespace {

using codegen::Builder;
using codegen::Complex;
using codegen::MemoryRef;
using codegen::Place;
using codegen::Space;
using codegen::Type;
using codegen::Variable;
using runtime::spread;

constexpr codegen::Range kOffset{0, int64_t{1} << 46};
constexpr codegen::Range kCount{1, (int64_t{1} << 31) - 1024};

MemoryRef integers(Builder& b, const std::string& name) {
  return b.memory(name, Space::table, Type::integer);
}
Value offset(Builder& b, const std::string& name) {
  return b.argument(name, Type::integer, kOffset);
}
Value count(Builder& b, const std::string& name) { return b.argument(name, Type::integer, kCount); }

// For launches of some rounds of ceil(items / kItemsPerGroup) groups.
void for_each_item(Value items, const std::function<void(Value round, Value item)>& work) {
  Builder& b = *items.builder;
  const Value groups = (items + (kItemsPerGroup - 1)) / kItemsPerGroup;
  const Value first = b.group_index() % groups * kItemsPerGroup;
  const Value round = b.group_index() / groups;
  spread(within(minimum(items - first, kItemsPerGroup), {1, kItemsPerGroup}),
         [&](Value i) { work(round, first + i); });
}

// For each step, a sparse matrix times the signals.
void drive(Builder& b, Type real) {
  const auto drives = b.memory("drives", Space::global, real);
  const auto signals = b.memory("signals", Space::table, real);
  const auto targets = integers(b, "targets");
  const auto starts = integers(b, "starts");
  const auto columns = integers(b, "columns");
  const auto weights = b.memory("weights", Space::table, real);
  const Value items = count(b, "items");
  const Value drives_per_step = offset(b, "drives_per_step");
  const Value signals_per_step = offset(b, "signals_per_step");
  for_each_item(items, [&](Value step, Value item) {
    const Value first = load({starts, item}, kOffset);
    const Variable sum(b.constant(real, 0));
    b.loop(
        load({starts, item + 1}, kOffset) - first,
        [&](Value k) {
          const Value signal =
              load({signals, step * signals_per_step + load({columns, first + k}, kOffset)});
          const Value weight = load({weights, first + k});
          sum.set(sum.get() + weight * signal);
        },
        true);
    store({drives, step * drives_per_step + load({targets, item}, kOffset)}, sum.get());
  });
}

// Copies, with a phase, for each entry of an outer list and each of an inner one. An entry has the
// offsets to and from. Imaginary parts are `apart` further on, unless that is 0.
void wrap(Builder& b, Type real) {
  const auto data = b.memory("data", Space::global, real);
  const auto moves = integers(b, "moves");
  const auto phases = b.memory("phases", Space::table, real);
  const Value inner = count(b, "inner");
  const Value outer = count(b, "outer");
  const Value run_stride = offset(b, "run_stride");
  const Value apart = offset(b, "apart");
  for_each_item(inner, [&](Value round, Value item) {
    const Value plane = inner + round % outer;
    const auto end = [&](int k) {
      const Value in_plane = load({moves, item * 2 + k}, kOffset);
      return round / outer * run_stride + in_plane + load({moves, plane * 2 + k}, kOffset);
    };
    const Value to = end(0);
    const Value from = end(1);
    const Complex turn = codegen::load_complex({phases, item * 2});
    const Complex phase = turn * codegen::load_complex({phases, plane * 2});
    const Complex moved = Complex{load({data, from}), load({data, from + apart})} * phase;
    store({data, to}, moved.re);
    store({data, to + apart, b.integer(0) < apart}, moved.im);
  });
}

template <bool kSums>
void sample(Builder& b, Type real) {
  const auto fields = b.memory("fields", Space::table, real);
  const auto output = b.memory("output", Space::global, real);
  const auto phasors = b.memory("phasors", Space::table, real);
  const auto groups = integers(b, "groups");
  const auto jobs = integers(b, "jobs");
  const auto offsets = integers(b, "offsets");
  const auto weights = b.memory("weights", Space::table, real);
  const Value copy_stride = offset(b, "copy_stride");
  const Value first = load({groups, b.group_index() * 2}, kOffset) * (sizeof(TapJob) / 8);
  const auto job = [&](size_t member, int k = 0, codegen::Range range = kOffset) {
    return load({jobs, first + (member / 8 + k)}, range);
  };
  const Value row = load({groups, b.group_index() * 2 + 1}, {0, kCount.high});
  const Value rows = job(offsetof(TapJob, counts), 1, kCount);
  const Value base = job(offsetof(TapJob, copy)) * copy_stride;
  struct Stencil {
    std::array<Value, 2> offsets, weights;
    Value output;
  };
  const auto stencil = [&](int k, Value i) {
    const Value entry = job(offsetof(TapJob, stencils), k) + i * 2;
    return Stencil{{load({offsets, entry}, kOffset), load({offsets, entry + 1}, kOffset)},
                   {load({weights, entry}), load({weights, entry + 1})},
                   job(offsetof(TapJob, strides), k) * i};
  };
  const std::array across{stencil(1, row % rows), stencil(2, row / rows)};
  const Value start = base + job(offsetof(TapJob, component));
  const Value row_output = job(offsetof(TapJob, output)) + across[0].output + across[1].output;
  const Value frequencies = job(offsetof(TapJob, frequencies), 0, {0, 64});
  const Value first_phasor = job(offsetof(TapJob, first_phasor));
  const Value frequency_stride = job(offsetof(TapJob, frequency_stride));
  spread(job(offsetof(TapJob, counts), 0, kCount), [&](Value i) {
    const Stencil along = stencil(0, i);
    Value value = b.constant(real, 0);
    for (int n = 0; n < 4; ++n) {
      const Value line = start + across[0].offsets[n % 2] + across[1].offsets[n / 2];
      const Value near = load({fields, line + along.offsets[0]}) * along.weights[0];
      const Value on_line = near + load({fields, line + along.offsets[1]}) * along.weights[1];
      value = value + across[0].weights[n % 2] * across[1].weights[n / 2] * on_line;
    }
    if (!kSums) return store({output, row_output + along.output}, value);
    b.loop(frequencies, [&](Value f) {
      const Place sum{output, row_output + along.output + f * frequency_stride};
      const Complex term = codegen::load_complex({phasors, (first_phasor + f) * 2}) * value;
      store_complex(sum, codegen::load_complex(sum) + term);
    });
  });
}

// Each thread's part of  sum of volume (epsilon E^2 + mu H H'),  where H' is H a step later.
// Without losses, that is what the steps conserve.
void energy(Builder& b, Type real) {
  const auto fields = b.memory("fields", Space::table, real);
  const auto parts = b.memory("parts", Space::global, real);
  const auto rows = b.memory("rows", Space::table, Type::word);
  const auto constants = b.memory("constants", Space::table, real);
  const auto lines = b.memory("lines", Space::table, real);
  const auto spans = b.memory("spans", Space::table, real);
  const Vector size{count(b, "width"), count(b, "height"), count(b, "depth")};
  const Value pitch = count(b, "pitch");
  const Value line_stride = count(b, "line_stride");
  const Value copy_stride = offset(b, "copy_stride");
  const Value row_bits = b.argument("row_bits", Type::integer, {8, 32});
  const Value blocks = (size[1] + (kEnergyRows - 1)) / kEnergyRows;
  const Value first_y = b.group_index() % blocks * kEnergyRows;
  const Value plane = b.group_index() / blocks;
  const Value z = plane % size[2];
  const Value copy = plane / size[2];
  const Variable total(b.constant(real, 0));
  b.loop(
      minimum(size[1] - first_y, kEnergyRows),
      [&](Value j) {
        const Value y = first_y + j;
        const Value row_start = (z * size[1] + y) * pitch;
        spread(size[0], [&](Value x) {
          const Vector at{x, y, z};
          const Value own = copy * copy_stride + row_start * 6 + x;
          const auto line = [&](MemoryRef memory, int axis, Field field, int which) {
            return load(
                {memory, line_stride * line_number(axis, field, which) + at[axis] + kLineMargin});
          };
          const CellInMemory cell{
              {fields, own},
              pitch,
              {{{fields, own + 1},
                {fields, own + pitch * 6, y + 1 < size[1]},
                {fields, own + size[1] * pitch * 6, z + 1 < size[2]}}},
              [&](int axis, int which) { return line(lines, axis, kMagnetic, which); }};
          const Differences changes = cell.changes(kMagnetic);
          const Vector turn = curl(changes, cell.slopes());
          const Value bit = within((row_start + x) * row_bits, kOffset);
          const Value word = load({rows, bit / 32});
          const Value row =
              select(equal(row_bits, 8), extract(word, bit % 32, 8), extract(word, bit % 32, 16));
          const Value first = select(equal(row_bits, 32), extract(word, b.integer(0), 32), row) * 6;
          Value sum = b.constant(real, 0);
          for (const Field field : {kElectric, kMagnetic}) {
            const Vector values = cell.read(field);
            for (int c = 0; c < 3; ++c) {
              Value other = load({constants, first + (3 * field + c)}) * values[c];
              if (field == kMagnetic) other = other - turn[c];
              Value volume = b.constant(real, 1);
              for (int a = 0; a < 3; ++a)
                volume = volume * line(spans, a, a == c ? 1 - field : field, 0);
              sum = sum + volume * values[c] * other;
            }
          }
          total.set(total.get() + sum);
        });
      },
      true);
  store({parts, b.group_index() * (b.thread_index().range().high + 1) + b.thread_index()},
        total.get());
}

// A product of complex matrices:  out[row][u] = sum over i of  values[row][i] phases[i][u].
void project(Builder& b, Type real) {
  const auto out = b.memory("out", Space::global, real);
  const auto values = b.memory("values", Space::table, real);
  const auto phases = b.memory("phases", Space::table, real);
  const Value directions = count(b, "directions");
  const Value length = count(b, "length");
  for_each_item(directions, [&](Value block, Value u) {
    std::array<std::array<Variable, 2>, kProjectedRows> sums;
    for (auto& sum : sums) sum = {Variable(b.constant(real, 0)), Variable(b.constant(real, 0))};
    b.loop(length, [&](Value i) {
      const Complex phase = codegen::load_complex({phases, (i * directions + u) * 2});
      for (int k = 0; k < kProjectedRows; ++k) {
        const Complex term =
            codegen::load_complex({values, ((block * kProjectedRows + k) * length + i) * 2}) *
            phase;
        sums[k][0].set(sums[k][0].get() + term.re);
        sums[k][1].set(sums[k][1].get() + term.im);
      }
    });
    for (int k = 0; k < kProjectedRows; ++k)
      codegen::store_complex({out, ((block * kProjectedRows + k) * directions + u) * 2},
                             {sums[k][0].get(), sums[k][1].get()});
  });
}

}  // namespace

const runtime::PortableKernel kDrive{"drive", drive};
const runtime::PortableKernel kWrap{"wrap", wrap};
const runtime::PortableKernel kGather{"gather", sample<false>};
const runtime::PortableKernel kAccumulate{"accumulate", sample<true>};
const runtime::PortableKernel kEnergy{"energy", energy};
const runtime::PortableKernel kProject{"project", project};

}  // namespace undula::fdtd
