// In round i a group makes step s for plane i - s, so each step finds the plane above ready. What a
// step leaves for the next round waits in registers, and what neighbours need in shared memory.
// Errors creep in from the rim by a cell a step, and stay within the overlap.
#include "fdtd/gpu/march.hpp"

#include <cstddef>

#include "fdtd/gpu/parameters.hpp"
#include "runtime/portable.hpp"

namespace undula::fdtd::gpu {
namespace {

using codegen::Space;
using codegen::Type;
using codegen::Variable;
using runtime::spread;

// One number for each of a thread's cells; and several of those.
using Strip = std::vector<Value>;
using Strips = std::vector<Strip>;

// Strips that outlast a round.
class Carried {
 public:
  Carried() = default;
  explicit Carried(const Strips& first) {
    for (const Strip& strip : first) {
      auto& row = variables_.emplace_back();
      for (const Value value : strip) row.emplace_back(value);
    }
  }

  Strips get() const {
    Strips strips;
    for (const auto& row : variables_) {
      Strip& strip = strips.emplace_back();
      for (const Variable& variable : row) strip.push_back(variable.get());
    }
    return strips;
  }

  void set(const Strips& strips) const {
    for (size_t i = 0; i < variables_.size(); ++i) {
      for (size_t k = 0; k < variables_[i].size(); ++k) variables_[i][k].set(strips[i][k]);
    }
  }

  Strips exchange(const Strips& strips) const {
    Strips held = get();
    set(strips);
    return held;
  }

 private:
  std::vector<std::vector<Variable>> variables_;
};

// What a group knows before it branches.
struct Group {
  MemoryRef records;
  Value first_word, copy;

  Value word(size_t offset, int bits = 26) const {
    return extract(load({records, first_word + offset / 4}), copy.builder->integer(0), bits);
  }
};

#define UNDULA_TILE(member) group_.word(offsetof(TileRecord, member))

class March {
 public:
  March(const Parameters& p, const Group& group, const Schedule& schedule, const Variant& variant)
      : p_(p),
        b_(p.builder),
        group_(group),
        schedule_(schedule),
        variant_(variant),
        physics_(p.lattice.physics),
        layout_(p.lattice, schedule, variant),
        shared_(b_.shared_memory(p.type, layout_.size)),
        steps_(schedule.steps),
        cells_(variant.cells),
        zero_(b_.constant(p.type, 0)) {}

  void emit() {
    locate();
    prepare();
    b_.loop(
        end_plane_ - start_ + (steps_ - 1), [&](Value i) { round(within(i, {0, 2 * kMostDepth})); },
        true);
    if (schedule_.staged) b_.finish_stages(0);
  }

 private:
  // A thread's place in a store. The absorbers along x and y have all planes, evenly spaced.
  struct StorePlace {
    int store;
    Value offset, present, plane_stride;
  };

  // E of the plane above, then H and the stores, is what enters a step.
  enum : int { kAbove = 0, kH = 3, kStored = 6 };

  void locate() {
    const Value t = b_.thread_index();
    const Value columns =
        within(group_.word(offsetof(TileRecord, columns), 11), {1, schedule_.threads});
    const Value rows = UNDULA_TILE(rows);
    const Value column = t % columns;
    const Value row = t / columns;
    active_ = row < rows;
    x_ = UNDULA_TILE(x) + column * cells_;
    y_ = UNDULA_TILE(y) + select(active_, row, b_.integer(0));
    first_plane_ = UNDULA_TILE(first_plane);
    end_plane_ = UNDULA_TILE(end_plane);
    start_ = within(first_plane_ - minimum(first_plane_, steps_), {0, 1 << 26});
    limit_ = minimum(p_.depth, end_plane_ + steps_);
    writes_ = both(both(active_, both(UNDULA_TILE(first_x) - 1 < x_, x_ < UNDULA_TILE(end_x))),
                   both(UNDULA_TILE(first_y) - 1 < y_, y_ < UNDULA_TILE(end_y)));
    const auto unless_rim = [&](Value inside, Value other) {
      return select(inside, other, b_.integer(schedule_.threads));
    };
    beside_[kMagnetic] = {unless_rim(column + 1 < columns, t + 1),
                          unless_rim(row + 1 < rows, t + columns)};
    beside_[kElectric] = {unless_rim(b_.integer(0) < column, t - 1),
                          unless_rim(b_.integer(0) < row, t - columns)};
    own_ = group_.copy * p_.copy_stride + y_ * (6 * p_.lattice.pitch) + x_;
    for (int store = 0; store < kStores; ++store) {
      if (!variant_.uses(store)) continue;
      const Value along_x = p_.map(store, 0, x_);
      const Value along_y = p_.map(store, 1, y_);
      StorePlace place{store,
                       along_x + along_y + group_.copy * p_.memory_size,
                       both(active_, b_.integer(-1) < minimum(along_x, along_y)),
                       {}};
      if (store < 2) {
        const Value base = p_.map(store, 2, b_.integer(0));
        place.offset = place.offset + base;
        place.plane_stride = p_.map(store, 2, b_.integer(1)) - base;
      }
      stores_.push_back(place);
    }
  }

  void prepare() {
    if (schedule_.staged) {
      for (int i = 0; i < schedule_.lookahead; ++i) stage(start_ + i, b_.integer(i));
    } else if (schedule_.lookahead > 0) {
      waiting_ = Carried(fetch(inputs(start_)));
    }
    const Strips first = fetch(field_places(p_.fields_in, kElectric, start_, active_));
    spread(b_.integer(layout_.zeroed / p_.widest),
           [&](Value i) { b_.store({shared_, i * p_.widest}, Strip(p_.widest, zero_)); });
    spread(within(end_plane_ - start_ + 2 * (steps_ - 1), {1, 2 * kMostDepth}), [&](Value i) {
      for (int k = 0; k < layout_.z_line_width; ++k) {
        store({shared_, i * layout_.z_line_width + (layout_.z_lines + k)},
              load(p_.line(2, k % 2, k / 2, start_ + i - (steps_ - 1))));
      }
    });
    for (const Field field : {kElectric, kMagnetic}) {
      for (int which = 0; which < 3; ++which) {
        lines_[0][field][which] = b_.load(p_.line(0, field, which, x_), cells_);
        lines_[1][field][which] = Strip(cells_, load(p_.line(1, field, which, y_)));
      }
    }
    if (layout_.table >= 0) {
      spread(within(p_.row_count, {1, kSharedRows}), [&](Value row) {
        for (const Field field : {kElectric, kMagnetic}) {
          const std::vector<Value> own = global_coefficients(field, row);
          for (int c = 0; c < 3 && physics_.width(field) > 0; ++c) {
            Strip pair{own[physics_.gain_slot(field, c)]};
            if (physics_.response[field] == Response::lossy)
              pair.push_back(own[physics_.decay_slot(field, c)]);
            b_.store(shared_coefficients(field, c, row), pair);
          }
        }
      });
    }
    if (variant_.mixed) {
      const Strip words = row_words(start_);
      row_words_.emplace_back(Strips{words});
      for (int s = 1; s < steps_ && words.size() == 1; ++s)
        row_words_.emplace_back(Strips{Strip(words.size(), b_.constant(Type::word, 0))});
    } else {
      const Value row = group_.word(offsetof(TileRecord, row), 31);
      for (const Field field : {kElectric, kMagnetic})
        uniform_[field] = global_coefficients(field, row);
    }
    const Strip zeros(cells_, zero_);
    for (int s = 0; s < steps_; ++s) {
      held_e_.emplace_back(s == 0 ? first : Strips(3, zeros));
      held_h_.emplace_back(Strips(3, zeros));
      held_stored_.emplace_back(Strips(variant_.stored_numbers(p_.lattice), zeros));
    }
    b_.barrier();
    publish(layout_.electric[0], kElectric, first, b_.integer(0));
    if (steps_ > 1) b_.barrier();
  }

  std::vector<Place> field_places(MemoryRef memory, Field field, Value z, Value guard) const {
    const Value first = own_ + z * (p_.height * (6 * p_.lattice.pitch));
    std::vector<Place> places(3);
    for (int c = 0; c < 3; ++c)
      places[c] = {memory, first + (3 * field + c) * p_.lattice.pitch, guard};
    return places;
  }

  void add_store_places(MemoryRef memory, Value z, Value guard, std::vector<Place>& places) const {
    for (const StorePlace& place : stores_) {
      const Value plane = place.store < 2 ? z * place.plane_stride : p_.map(place.store, 2, z);
      const Value present =
          both(both(guard, place.present), place.store < 2 ? Value() : b_.integer(-1) < plane);
      for (int k = 0; k < p_.lattice.components(place.store); ++k)
        places.push_back({memory, place.offset + plane + k * kChunk, present});
    }
  }

  // What the round needs in which the first step is for plane z.
  std::vector<Place> inputs(Value z) const {
    auto places = field_places(p_.fields_in, kElectric, z + 1, both(active_, z + 1 < limit_));
    const Value wanted = both(active_, z < minimum(p_.depth, end_plane_ + (steps_ - 1)));
    for (const Place& place : field_places(p_.fields_in, kMagnetic, z, wanted))
      places.push_back(place);
    add_store_places(p_.memory_in, z, wanted, places);
    return places;
  }

  Strips fetch(const std::vector<Place>& places) const {
    Strips strips;
    for (const Place& place : places) strips.push_back(b_.load(place, cells_));
    return strips;
  }

  Value ring_index(Value slot, int64_t strip) const {
    return slot * layout_.ring_slot + b_.thread_index() * cells_ +
           (layout_.ring + strip * cells_ * schedule_.threads);
  }

  void stage(Value z, Value slot) const {
    for (int strip = 0; const Place& place : inputs(z))
      b_.stage(place, cells_, ring_index(slot, strip++));
    b_.close_stages();
  }

  Strips take_inputs(Value i) const {
    if (schedule_.lookahead == 0) return fetch(inputs(start_ + i));
    if (!schedule_.staged) return waiting_.exchange(fetch(inputs(start_ + i + 1)));
    b_.finish_stages(schedule_.lookahead - 1);
    std::vector<Place> places(kStored + variant_.stored_numbers(p_.lattice));
    for (int strip = 0; Place& place : places)
      place = {shared_, ring_index(i % schedule_.lookahead, strip++)};
    Strips strips = fetch(places);
    stage(start_ + i + schedule_.lookahead, i % schedule_.lookahead);
    return strips;
  }

  Strip row_words(Value z) const {
    return p_.row_words(
        (within(z - minimum(z, 0), {0, 1 << 27}) * p_.height + y_) * p_.lattice.pitch + x_, cells_,
        both(active_, both(b_.integer(-1) < z, z < p_.depth)));
  }

  // Indexed as the whole row is.
  std::vector<Value> coefficients(Field field, Value row) const {
    if (layout_.table < 0) return global_coefficients(field, row);
    std::vector<Value> all(physics_.first_pole_slot());
    for (int c = 0; c < 3 && physics_.width(field) > 0; ++c) {
      const Strip pair = b_.load(shared_coefficients(field, c, row), physics_.width(field) / 4);
      all[physics_.gain_slot(field, c)] = pair.front();
      if (pair.size() == 2) all[physics_.decay_slot(field, c)] = pair.back();
    }
    return all;
  }

  // Each component has a table of its own there, so that different rows fall in different banks.
  Place shared_coefficients(Field field, int c, Value row) const {
    const int each = physics_.width(field) / 4;
    return {shared_,
            row * each +
                (layout_.table + (physics_.gain_slot(field, 0) / 4 * 3 + c * each) * kSharedRows)};
  }

  std::vector<Value> global_coefficients(Field field, Value row) const {
    std::vector<Value> all(physics_.gain_slot(field, 0));
    for (const Value value :
         p_.coefficients(row, physics_.gain_slot(field, 0), physics_.width(field) / 4 * 3))
      all.push_back(value);
    return all;
  }

  // E is needed by the thread before, and H by the one after.
  void publish(const SharedLayout::Edges& edges, Field field, const Strips& strips,
               Value shift) const {
    const Value t = b_.thread_index();
    const int end = field == kElectric ? 0 : cells_ - 1;
    if (!is_flat() || edges.y >= 0) {
      b_.store({shared_, t * cells_ + shift + edges.x}, strips[0]);
      b_.store({shared_, t * cells_ + shift + edges.z}, strips[2]);
    }
    if (edges.y >= 0) b_.store({shared_, t * cells_ + shift + edges.y}, strips[1]);
    b_.store({shared_, t * 2 + shift + edges.ends}, std::array{strips[1][end], strips[2][end]});
  }

  bool is_flat() const { return p_.lattice.size[1] == 1; }

  // One step's view of its plane.
  struct Plane {
    int step;
    Value z, line_index, is_owned;
    Strip rows;
    Strips stored;
  };

  // `along_z` is the other field in the plane above or below, and `edges` has its other neighbours.
  Strips half_step(Field field, Plane& plane, const Strips& before, const Strips& other,
                   const Strips& along_z, const SharedLayout::Edges& edges, Value shift) const {
    const auto [next_x, next_y] = beside_[field];
    const Strip ends = b_.load({shared_, next_x * 2 + shift + edges.ends}, 2);
    const Strips along_y =
        is_flat() ? other
                  : Strips{b_.load({shared_, next_y * cells_ + shift + edges.x}, cells_),
                           {},
                           b_.load({shared_, next_y * cells_ + shift + edges.z}, cells_)};
    Vector z_lines;
    for (int which = 0; 2 * which < layout_.z_line_width; ++which)
      z_lines[which] = load({shared_, plane.line_index + (2 * which + field)});
    Strips after = before;
    for (int k = 0; k < cells_; ++k) {
      const auto line = [&](int axis, int which) {
        return axis == 2 ? z_lines[which] : lines_[axis][field][which][k];
      };
      const Differences changes = differences(field, cell(other, k), [&](int axis, int c) {
        if (axis > 0) return (axis == 1 ? along_y : along_z)[c][k];
        const int there = field == kElectric ? k - 1 : k + 1;
        return there < 0 || there == cells_ ? ends[c - 1] : other[c][there];
      });
      Vector sum = curl(changes, {line(0, kSlope), line(1, kSlope), line(2, kSlope)});
      const auto modify = [&](int first, int count, const auto& change) {
        Strip state(count);
        for (int n = 0; n < count; ++n) state[n] = plane.stored[first + n][k];
        change(std::span(state));
        for (int n = 0; n < count; ++n) plane.stored[first + n][k] = state[n];
      };
      int first = 0;
      for (int axis = 0; axis < 3; ++axis) {
        if (!variant_.uses(axis)) continue;
        modify(first + 2 * field, 2, [&](std::span<Value> psi) {
          absorb(axis, changes, line(axis, kPsiDecay), line(axis, kPsiGain), psi.first<2>(), sum);
        });
        first += 4;
      }
      const int order = physics_.pole_order;
      for (int n = 0; field == kElectric && variant_.poles && n < 3 * physics_.poles; ++n) {
        modify(first + n * order, order, [&](std::span<Value> state) {
          const int slot = physics_.first_pole_slot() + 2 * order * n;
          polarize(before[n % 3][k], p_.coefficients(plane.rows[k], slot, 2 * order), state,
                   sum[n % 3]);
        });
      }
      const auto own = variant_.mixed ? coefficients(field, plane.rows[k]) : uniform_[field];
      set_cell(after, k,
               advance(field, physics_, cell(before, k), sum, [&](int slot) { return own[slot]; }));
    }
    return variant_.sites ? visit_sites(field, plane, after) : after;
  }

  static Vector cell(const Strips& strips, int k) {
    return {strips[0][k], strips[1][k], strips[2][k]};
  }
  static void set_cell(Strips& strips, int k, const Vector& values) {
    for (int c = 0; c < 3; ++c) strips[c][k] = values[c];
  }

  Strips visit_sites(Field field, const Plane& plane, Strips strips) const {
    // Not as a minimum of negated rows: CUDA 13.0's assembler drops one of those signs.
    Value are_plain;
    for (const Value row : plane.rows) are_plain = both(are_plain, row < p_.first_site);
    const Carried result(strips);
    b_.branch(equal(are_plain, b_.truth(false)), [&] {
      for (int k = 0; k < cells_; ++k) {
        set_cell(strips, k,
                 p_.visit_site(field, cell(strips, k), plane.rows[k], plane.step, group_.copy,
                               plane.is_owned));
      }
      result.set(strips);
    });
    return result.get();
  }

  void round(Value i) {
    const Strips entering = take_inputs(i);
    Strips above(entering.begin() + kAbove, entering.begin() + kH);
    Strips h(entering.begin() + kH, entering.begin() + kStored);
    Strips stored(entering.begin() + kStored, entering.end());
    Strips words = variant_.mixed ? Strips{row_words(start_ + i + 1)} : Strips();
    if (steps_ == 1) b_.barrier();
    for (int s = 0; s < steps_; ++s) {
      Plane plane{.step = s,
                  .z = start_ + i - s,
                  .line_index = (i + (steps_ - 1 - s)) * layout_.z_line_width + layout_.z_lines,
                  .is_owned = {},
                  .rows = {},
                  .stored = stored};
      plane.is_owned = both(writes_, both(first_plane_ - 1 < plane.z, plane.z < end_plane_));
      if (variant_.mixed) {
        // Several words would take too many registers, and are read again from the cache.
        words =
            s < std::ssize(row_words_) ? row_words_[s].exchange(words) : Strips{row_words(plane.z)};
        for (int k = 0; k < cells_; ++k) plane.rows.push_back(p_.row_in(words[0], x_, cells_, k));
      }
      const SharedLayout::Edges& edges = layout_.electric[s];
      const auto own = [&](int array) {
        return Place{shared_, b_.thread_index() * cells_ + array};
      };
      Strips e = variant_.holds ? held_e_[s].exchange(above)
                                : fetch({own(edges.x), own(edges.y), own(edges.z)});
      h = half_step(kMagnetic, plane, h, e, above, edges, b_.integer(0));
      const Value turn = (i * (steps_ % 2) + s) % 2 * layout_.magnetic_apart;
      publish(layout_.magnetic, kMagnetic, h, turn);
      b_.barrier();
      publish(edges, kElectric, above, b_.integer(0));
      const Strips below = held_h_[s].exchange(h);
      above = half_step(kElectric, plane, e, h, below, layout_.magnetic, turn);
      if (s == steps_ - 1) {
        write(plane, above, h);
      } else {
        h = below;
        stored = held_stored_[s].exchange(plane.stored);
      }
    }
  }

  void write(const Plane& plane, const Strips& e, const Strips& h) const {
    b_.branch(plane.is_owned, [&] {
      for (const Field field : {kElectric, kMagnetic}) {
        const auto places = field_places(p_.fields_out, field, plane.z, {});
        for (int c = 0; c < 3; ++c) b_.store(places[c], (field == kElectric ? e : h)[c]);
      }
      std::vector<Place> places;
      add_store_places(p_.memory_out, plane.z, {}, places);
      for (size_t k = 0; k < places.size(); ++k) b_.store(places[k], plane.stored[k]);
    });
  }

  const Parameters& p_;
  codegen::Builder& b_;
  const Group& group_;
  const Schedule& schedule_;
  const Variant& variant_;
  const Physics& physics_;
  SharedLayout layout_;
  MemoryRef shared_;
  int steps_, cells_;
  Value zero_;

  Value active_, writes_, x_, y_, own_;
  Value first_plane_, end_plane_, start_, limit_;
  std::array<std::array<Value, 2>, 2> beside_;  // For each field, the threads along x and y.
  std::vector<StorePlace> stores_;
  std::array<std::array<std::array<Strip, 3>, 2>, 2> lines_;  // [axis][field][line]
  std::array<std::vector<Value>, 2> uniform_;
  Carried waiting_;
  std::vector<Carried> held_e_, held_h_, held_stored_, row_words_;
};

#undef UNDULA_TILE

}  // namespace

codegen::Kernel march_kernel(const Lattice& lattice, const Schedule& schedule,
                             std::span<const Variant> variants, bool starts_early) {
  codegen::Builder builder("march", {.threads = schedule.threads,
                                     .resident_groups = schedule.resident,
                                     .starts_early = starts_early});
  const Parameters p(builder, lattice, schedule.steps);
  Group group;
  group.records = builder.memory("records", Space::table, Type::word);
  const Value tiles = builder.argument("tiles", Type::integer, {1, 1 << 26});
  group.copy = within(builder.group_index() / tiles, {0, 1 << 16});
  group.first_word = builder.group_index() % tiles * (sizeof(TileRecord) / 4);
  const Value which = group.word(offsetof(TileRecord, variant));
  for (size_t v = 0; v < variants.size(); ++v) {
    builder.branch(variants.size() == 1 ? builder.truth(true) : equal(which, v),
                   [&] { March(p, group, schedule, variants[v]).emit(); });
  }
  return builder.finish();
}

}  // namespace undula::fdtd::gpu
