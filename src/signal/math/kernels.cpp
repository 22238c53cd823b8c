#include "signal/math/kernels.hpp"

#include <undula/transform.hpp>

#include "codegen/complex.hpp"

namespace undula::signal {
namespace {

using codegen::Complex;
using codegen::load;
using codegen::load_complex;
using codegen::MemoryRef;
using codegen::store;
using codegen::Type;
using codegen::Value;
using codegen::Variable;
using runtime::kCounts;
using runtime::kOffsets;
using runtime::Team;

Value negated(Value condition) {
  return select(condition, condition.builder->truth(false), condition.builder->truth(true));
}

struct Run {
  explicit Run(const Team& team)
      : team(team), rows(team.divisor("rows")), columns(team.divisor("columns")) {
    const Value runs = (columns + (kRun - 1)) / kRun;
    const Value line = team.item / runs;
    frame = line / rows;
    row = line % rows;
    first = within(team.item % runs * kRun, kCounts);
    count = within(minimum(columns - first, kRun), {1, kRun});
    frame_start = within(within(frame * rows, kCounts) * columns, kOffsets);
    start = within(frame_start + row * columns, kOffsets);
  }

  void each(const std::function<void(Value column, Value guard)>& work) const {
    team.spread(count, [&](Value i, Value guard) { work(first + i, both(guard, team.is_live)); });
  }

  const Team& team;
  Value rows, columns, frame, row, first, count, frame_start, start;
};

// A constant c in every pulse puts c W[k] in row k, for the spectrum W of the window. The zero row
// tells c, and `leaks` holds W[k] / W[0].
void combine(Team& team) {
  codegen::Builder& b = team.builder;
  const auto out = team.output("out");
  const auto cube = team.input("cube", team.real);
  const auto leaks = team.input("leaks", team.real);
  const Run run(team);
  const Value channels = team.divisor("channels");
  const Value zero_row = team.count("zero_row");
  const Value result = team.count("result");
  const Complex leak = load_complex({leaks, run.row * 2});
  const Value is_leaky = team.number(0) < leak.re * leak.re + leak.im * leak.im;
  const auto write = [&](bool has_leak) {
    run.each([&](Value column, Value guard) {
      const auto cell = [&](Value channel) {
        const auto at = [&](Value row) {
          const Value line =
              within(within(run.frame * channels + channel, kCounts) * run.rows + row, kOffsets);
          return load_complex({cube, within(line * run.columns + column, kOffsets) * 2, guard});
        };
        return has_leak ? at(run.row) - at(zero_row) * leak : at(run.row);
      };
      const Value is_value = equal(result, static_cast<int>(fft::Result::value));
      b.branch(is_value,
               [&] { store_complex({out, (run.start + column) * 2, guard}, cell(b.integer(0))); });
      b.branch(negated(is_value), [&] {
        const Variable power(team.number(0));
        b.loop(channels, [&](Value channel) {
          const Complex value = cell(channel);
          power.set(power.get() + value.re * value.re + value.im * value.im);
        });
        b.branch(equal(result, static_cast<int>(fft::Result::magnitude)),
                 [&] { power.set(apply(codegen::Function::sqrt, power.get())); });
        store({out, run.start + column, guard}, power.get());
      });
    });
  };
  b.branch(is_leaky, [&] { write(true); });
  b.branch(negated(is_leaky), [&] { write(false); });
}

// The rows that a row is compared with.
struct Surroundings {
  explicit Surroundings(const Team& team)
      : powers(team.input("powers", team.real)),
        lines(team.input("lines", Type::integer)),
        weights(team.input("weights", team.real)),
        run(team),
        rim(team.count("rim_rows")),
        height(team.divisor("height")),
        record(run.row * (height + 3)) {}

  Value weight(Value entry) const { return load({weights, record + entry}); }
  Value cell(Value entry, Value column, Value guard) const {
    return load({powers, run.frame_start + load({lines, record + entry}, kOffsets) + column,
                 guard}) *
           weight(entry);
  }

  MemoryRef powers, lines, weights;
  Run run;
  Value rim, height, record;
};

// The guard is left out, not subtracted: a strong target in it would cancel the noise's digits.
void column_sums(Team& team) {
  const auto wholes = team.output("wholes");
  const auto rims = team.output("rims");
  const Surroundings around(team);
  around.run.each([&](Value column, Value guard) {
    const Variable sum(team.number(0));
    const auto add = [&](Value first, Value count, MemoryRef to) {
      team.builder.loop(
          count, [&](Value i) { sum.set(sum.get() + around.cell(first + i, column, guard)); });
      store({to, around.run.start + column, guard}, sum.get());
    };
    add(team.builder.integer(0), around.rim, rims);
    add(around.rim, within(around.height - around.rim, kCounts), wholes);
  });
}

class Marker {
 public:
  Marker(Team& team, bool is_ordered)
      : team_(team),
        b_(team.builder),
        is_ordered_(is_ordered),
        words_(team.output("words")),
        wholes_(team.input("wholes", team.real)),
        rims_(team.input("rims", team.real)),
        around_(team),
        run_(around_.run),
        guard_(team.count("guard")),
        training_(team.count("training")),
        rank_(team.count("rank")),
        groups_(team.count("groups_peaks")),
        least_word_(team.count("least_word")) {}

  void write() const {
    const codegen::Place room = team_.reserve(kRun);
    const Value reach = guard_ + training_ + 1;
    b_.repeat((team_.size + (kRun - 1)) / team_.size, [&](Value round) {
      const Value i = round * team_.size + team_.member;
      const Value first = run_.first + round * team_.size;
      const auto put = [&](Value mark) { store({room.memory, room.index + i, i < kRun}, mark); };
      // A team reads whole runs of cells, unless it is near an end of the row.
      const Value is_inside = both(reach < first, first + team_.size + reach < run_.columns);
      b_.branch(is_inside, [&] { put(mark(first + team_.member, true)); });
      b_.branch(negated(is_inside), [&] {
        put(team_.number(0));
        b_.branch(first < run_.columns, [&] { put(mark(first + team_.member, false)); });
      });
    });
    b_.barrier();
    team_.spread(b_.integer(kWordsPerRun), [&](Value i, Value guard) {
      Value word = team_.number(0);
      for (int bit = 0; bit < kMarksPerWord; ++bit)
        word = word + load({room.memory, room.index + i + bit * kWordsPerRun, guard}) * (1 << bit);
      store({words_, team_.item * kWordsPerRun + i,
             both(both(guard, team_.is_live), convert(least_word_ - 1, team_.real) < word)},
            word);
    });
  }

 private:
  Value one_if(Value condition) const {
    return select(condition, team_.number(1), team_.number(0));
  }

  // Near the ends of a row, the guard and the training cells slide inwards and keep their numbers.
  Value mark(Value column, bool is_inside) const {
    const Value exists = is_inside ? Value() : column < run_.columns;
    const auto start_of = [&](Value half) {
      return is_inside ? column - half
                       : maximum(minimum(column - half, run_.columns - half * 2 - 1), 0);
    };
    const Value guard_start = start_of(guard_);
    const Value start = start_of(guard_ + training_);
    const Value before = is_inside ? training_ : guard_start - start;
    const Value guard_width = guard_ * 2 + 1;
    const Value power = load({around_.powers, run_.start + column, exists});
    const Value limit = power / around_.weight(around_.height + 2);

    // A cell is over the threshold of the k-th least if it is over that of k cells: nothing is
    // sorted.
    const Variable sum(team_.number(0));
    const auto take = [&](Value at, MemoryRef sums, Value rows) {
      if (!is_ordered_) return sum.set(sum.get() + load({sums, run_.start + at}));
      b_.loop(rows, [&](Value entry) {
        sum.set(sum.get() + one_if(around_.cell(entry, at, {}) < limit));
      });
    };
    b_.loop(training_ * 2, [&](Value t) {
      take(start + t + select(t < before, b_.integer(0), guard_width), wholes_, around_.height);
    });
    b_.loop(select(around_.rim < 1, b_.integer(0), guard_width),
            [&](Value g) { take(guard_start + g, rims_, around_.rim); });
    const Variable mark(
        one_if(is_ordered_ ? convert(rank_ - 1, team_.real) < sum.get() : sum.get() < limit));
    const Value may_be_one = team_.traits.is_vector ? Value() : team_.number(0) < mark.get();
    b_.branch(both(equal(groups_, 1), may_be_one),
              [&] { mark.set(mark.get() * is_peak(column, power, is_inside)); });
    return mark.get();
  }

  // Of equal neighbours the first counts.
  Value is_peak(Value column, Value power, bool is_inside) const {
    Value earlier = team_.number(0);
    Value later = earlier;
    for (const int step : {-1, 0, 1}) {
      const Value at = column + step;
      const Value exists = is_inside ? Value() : both(b_.integer(-1) < at, at < run_.columns);
      earlier = maximum(earlier, around_.cell(around_.height, at, exists));
      later = maximum(later, around_.cell(around_.height + 1, at, exists));
      Value& side = step < 0 ? earlier : later;
      if (step != 0) side = maximum(side, load({around_.powers, run_.start + at, exists}));
    }
    return select(power < later, team_.number(0), one_if(earlier < power));
  }

  Team& team_;
  codegen::Builder& b_;
  bool is_ordered_;
  MemoryRef words_, wholes_, rims_;
  Surroundings around_;
  const Run& run_;
  Value guard_, training_, rank_, groups_, least_word_;
};

void gather(Team& team) {
  const auto out = team.output("out");
  const auto in = team.input("in", team.real);
  const auto starts = team.input("starts", Type::integer);
  const Value count = team.divisor("count");
  const Value step = team.offset("step");
  const Value start = load({starts, team.item}, kOffsets);
  team.spread(count, [&](Value i, Value guard) {
    store({out, team.item * count + i, both(guard, team.is_live)},
          load({in, within(start + within(i * step, kOffsets), kOffsets), guard}));
  });
}

// The trend is mean + slope (i - middle). `by_mean` and `by_slope` turn sums into those, or are 0.
void segment(Team& team, bool is_complex) {
  const auto out = team.output("out");
  const auto in = team.input("in", team.real);
  const auto window = team.input("window", team.real);
  const Value rows = team.divisor("rows");
  const Value length = team.divisor("length");
  const Value first = team.offset("first");
  const Value hop = team.offset("hop");
  const Value row_stride = team.offset("row_stride");
  const Value step = team.offset("step");
  const Value by_mean = team.builder.argument("by_mean", team.real);
  const Value by_slope = team.builder.argument("by_slope", team.real);
  const int parts = is_complex ? 2 : 1;
  const Value start = first + within(team.item / rows * hop, kOffsets) +
                      within(team.item % rows * row_stride, kOffsets);
  const auto sample = [&](Value i, Value guard) {
    return team.builder.load({in, (start + within(i * step, kOffsets)) * parts, guard}, parts);
  };
  const auto from_middle = [&](Value i, Value guard) { return load({window, length + i, guard}); };
  const auto moments = [&](Value scale,
                           const std::function<Value(Value, Value, Value, int)>& term) {
    std::vector<Variable> sums;
    sums.reserve(parts);
    for (int part = 0; part < parts; ++part) sums.emplace_back(team.number(0));
    team.builder.branch(team.number(0) < scale, [&] {
      team.spread(length, [&](Value i, Value guard) {
        const auto values = sample(i, guard);
        for (int part = 0; part < parts; ++part)
          sums[part].set(sums[part].get() + term(values[part], i, guard, part));
      });
      for (const Variable& sum : sums)
        sum.set(team.reduce(sum.get(), [](Value a, Value b) { return a + b; }) * scale);
    });
    return sums;
  };
  const auto means = moments(by_mean, [](Value x, Value, Value, int) { return x; });
  const auto slopes = moments(by_slope, [&](Value x, Value i, Value guard, int part) {
    return (x - means[part].get()) * from_middle(i, guard);
  });
  team.spread(length, [&](Value i, Value guard) {
    auto values = sample(i, guard);
    for (int part = 0; part < parts; ++part)
      values[part] =
          (values[part] - means[part].get() - slopes[part].get() * from_middle(i, guard)) *
          load({window, i, guard});
    team.builder.store({out, (team.item * length + i) * parts, both(guard, team.is_live)}, values);
  });
}

void sum_rows(Team& team) {
  const auto out = team.output("out");
  const auto in = team.input("in", team.real);
  const Run run(team);
  const Value given = team.count("given_rows");
  const Value adds = equal(team.count("adds"), 1);
  const Value scale = team.builder.argument("scale", team.real);
  run.each([&](Value column, Value guard) {
    const Variable sum(team.number(0));
    team.builder.loop(within(given - run.row + run.rows - 1, kCounts) / run.rows, [&](Value i) {
      sum.set(sum.get() +
              load({in, within(i * run.rows + run.row, kCounts) * run.columns + column, guard}));
    });
    store({out, run.start + column, guard},
          sum.get() * scale + load({out, run.start + column, both(guard, adds)}));
  });
}

}  // namespace

TeamKernel combine_kernel() { return {"combine", combine, "any"}; }

TeamKernel column_sums_kernel() { return {"column_sums", column_sums, "any"}; }

TeamKernel mark_kernel(bool is_ordered) {
  return {is_ordered ? "mark_by_rank" : "mark_by_mean",
          [=](Team& team) { Marker(team, is_ordered).write(); }, "any"};
}

TeamKernel gather_kernel() { return {"gather", gather, "any"}; }

TeamKernel segment_kernel(bool is_complex) {
  return {is_complex ? "complex_segment" : "real_segment",
          [=](Team& team) { segment(team, is_complex); }, "any"};
}

TeamKernel sum_rows_kernel() { return {"sum_rows", sum_rows, "any"}; }

std::vector<TeamKernel> signal_kernels() {
  return {combine_kernel(), column_sums_kernel(),  mark_kernel(false),   mark_kernel(true),
          gather_kernel(),  segment_kernel(false), segment_kernel(true), sum_rows_kernel()};
}

}  // namespace undula::signal
