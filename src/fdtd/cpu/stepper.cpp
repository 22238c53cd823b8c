// Steps are made in place. Each thread has a slab of planes, in which step s can reach to within s
// planes of its neighbours; the wedges left between slabs follow. Either is swept in blocks of rows
// that lean back by a row and a plane for each step, so that all they need is ready and in cache.
#include "fdtd/cpu/stepper.hpp"

#include <fmt/core.h>

#include <cstring>

#include "fdtd/cpu/chunk_table.hpp"
#include "fdtd/cpu/rows.hpp"
#include "runtime/cpu/denormals.hpp"
#include "runtime/cpu/host_driver.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fdtd::cpu {
namespace {

using runtime::host_address;

constexpr int64_t kCellsPerThread = 1 << 14;

// Each slab is at least twice as deep as a pass has steps.
int64_t slabs_per_copy(const Lattice& lattice, int steps, int threads) {
  const int64_t wanted =
      std::min(ceil_div(threads, lattice.copies), lattice.all().count() / kCellsPerThread);
  return std::max<int64_t>(1, std::min(wanted, lattice.size[2] / (2 * steps)));
}

// Brings memory into the cache a few lines at a time, between the rows that are there already.
class Fetcher {
 public:
  void clear() {
    ranges_.clear();
    next_ = 0;
    lines_ = 0;
  }

  template <class T>
  void add(const T* start, int64_t count) {
    ranges_.push_back(std::as_bytes(std::span(start, count)));
    lines_ += std::ssize(ranges_.back()) / kLine;
  }

  int64_t lines() const { return lines_; }

  void fetch(int64_t lines) {
    while (lines > 0 && next_ < ranges_.size()) {
      std::span<const std::byte>& range = ranges_[next_];
      const int64_t count = std::min(lines, std::ssize(range) / kLine);
      for (int64_t i = 0; i < count; ++i) __builtin_prefetch(&range[i * kLine], 0, 2);
      range = range.subspan(count * kLine);
      lines -= count;
      if (range.empty()) ++next_;
    }
  }

 private:
  static constexpr int64_t kLine = 64;
  std::vector<std::span<const std::byte>> ranges_;
  size_t next_ = 0;
  int64_t lines_ = 0;
};

template <class T>
class CpuStepper final : public Stepper {
 public:
  CpuStepper(const Resident& resident, const Schedule& schedule, int threads)
      : lattice_(resident.lattice),
        schedule_(schedule),
        threads_(threads),
        copy_size_(lattice_.plane_size() * lattice_.size[2]),
        fields_(resident.device, (copy_size_ * lattice_.copies + 6 * lattice_.pitch) * sizeof(T)),
        memory_(zeroed_buffer(resident.device, lattice_.memory_size * lattice_.copies * sizeof(T))),
        lines_(host_address<T>(resident.lines.pointer())),
        is_large_(fields_.bytes() > threads * resident.device.info().local_bytes_per_unit),
        tables_{ChunkTable<T>(lattice_, kElectric, threads),
                ChunkTable<T>(lattice_, kMagnetic, threads)},
        codelets_{find_row_codelet<T>(row_kind(kElectric, lattice_.physics)),
                  find_row_codelet<T>(row_kind(kMagnetic, lattice_.physics))} {
    cut_slabs();
    list_sites();
    // The thread that first touches a page has it near.
    runtime::share_out(
        fields_.bytes() / 64, threads, threads, [&](int64_t first, int64_t end, int /*thread*/) {
          std::memset(host_address(fields_.pointer() + 64 * first), 0, 64 * (end - first));
        });
  }

  int pass(int64_t wanted, const SiteData& sites, const std::function<void()>& await) override {
    const int64_t most = schedule_.steps;
    const auto steps = static_cast<int>(ceil_div(wanted, ceil_div(wanted, most)));
    const int64_t slabs = std::ssize(cuts_) - 1;
    const auto sweep_all = [&](const std::vector<Part>& parts) {
      runtime::share_out(std::ssize(parts) * lattice_.copies, threads_, threads_,
                         [&](int64_t first, int64_t end, int /*thread*/) {
                           const runtime::FlushDenormals flush;
                           for (int64_t job = first; job < end; ++job)
                             sweep(parts[job % parts.size()], job / std::ssize(parts), steps,
                                   sites);
                         });
    };
    std::vector<Part> inner;
    std::vector<Part> outer;
    std::vector<Part> wedges;
    for (int64_t k = 0; k < slabs; ++k) {
      // A halo loses a plane with each step, as if another slab lay beyond it.
      const std::array is_end{k == 0, k + 1 == slabs};
      const bool waits = !has_borders_ || (is_end[0] && lattice_.halos[0] > 0) ||
                         (is_end[1] && lattice_.halos[1] > 0);
      (waits ? outer : inner)
          .push_back({cuts_[k], cuts_[k + 1], is_end[0] && lattice_.halos[0] == 0 ? 0 : 1,
                      is_end[1] && lattice_.halos[1] == 0 ? 0 : -1});
      if (k > 0) wedges.push_back({cuts_[k], cuts_[k], -1, 1});
    }
    sweep_all(inner);
    await();
    sweep_all(outer);
    sweep_all(wedges);
    return steps;
  }

  State state() const override { return {fields_.pointer(), memory_.pointer(), copy_size_}; }

  std::string describe() const override {
    return fmt::format("{} step{} a pass, blocks of {} rows, {} slab{}, in place", schedule_.steps,
                       schedule_.steps == 1 ? "" : "s", schedule_.rows, cuts_.size() - 1,
                       cuts_.size() == 2 ? "" : "s");
  }

 private:
  // A range of planes whose ends move by so much with each step.
  struct Part {
    int64_t first, end;
    int first_moves, end_moves;

    // E needs the H below it, so it stays one plane further from what is yet to be done there.
    bool has(Field field, int step, int64_t z) const {
      const int later = field == kElectric ? 1 : 0;
      return z >= first + first_moves * step + (first_moves > 0 ? later : 0) &&
             z < end + end_moves * step + (end_moves > 0 ? later : 0);
    }
  };

  struct Site {
    int64_t x, row;
  };

  // Planes with absorbers or poles take longer.
  void cut_slabs() {
    const int64_t planes = lattice_.size[2];
    const int64_t slabs = slabs_per_copy(lattice_, schedule_.steps, threads_);
    std::vector<double> work{0};
    for (int64_t z = 0; z < planes; ++z) {
      double numbers = 9.0 * lattice_.size[0] * lattice_.size[1];
      for (int store = 0; store < kStores; ++store) {
        for (const Cells& zone : lattice_.zones(store))
          numbers += zone.within(zone.along(2, z, z + 1)).count() * lattice_.components(store);
      }
      work.push_back(work.back() + numbers);
    }
    cuts_ = {0};
    for (int64_t k = 1; k < slabs; ++k) {
      const int64_t even = std::ranges::lower_bound(work, work.back() * k / slabs) - work.begin();
      const int64_t least = 2 * schedule_.steps;
      cuts_.push_back(std::clamp(even, cuts_.back() + least, planes - (slabs - k) * least));
    }
    cuts_.push_back(planes);
    // Thin slabs at the halos let the others go ahead, where they are deep enough to pay for that.
    const int64_t border = 2 * std::max(lattice_.halos[0], lattice_.halos[1]) + 1;
    has_borders_ = border > 1 && planes / slabs > 12 * border;
    if (has_borders_ && lattice_.halos[0] > 0) cuts_.insert(cuts_.begin() + 1, border);
    if (has_borders_ && lattice_.halos[1] > 0) cuts_.insert(cuts_.end() - 1, planes - border);
  }

  void list_sites() {
    first_sites_.push_back(0);
    lattice_.all().along(0, 0, 1).for_each([&](const Index3& start) {
      const Cells row{start, {lattice_.size[0], start[1] + 1, start[2] + 1}};
      const int64_t searched = lattice_.summarize(row).has_sites ? lattice_.size[0] : 0;
      for (int64_t x = 0; x < searched; ++x) {
        const int64_t number = lattice_.row(lattice_.cell_number(start) + x);
        if (number >= lattice_.first_site) sites_.push_back({x, number});
      }
      first_sites_.push_back(std::ssize(sites_));
    });
  }

  void sweep(const Part& part, int64_t copy, int steps, const SiteData& sites) const {
    const int64_t height = lattice_.size[1];
    const int64_t lean = height > schedule_.rows ? 1 : 0;
    Fetcher fetcher;
    for (int64_t block = 0; block < height + lean * (steps - 1); block += schedule_.rows) {
      for (int64_t front = part.first; front < part.end + 2 * steps; ++front) {
        // What the next front will be the first to touch.
        fetcher.clear();
        const auto wish = [&](int64_t y, int64_t z, int step) {
          if (is_large_ && 0 <= y && y < height && part.has(kElectric, step, z))
            list_row(copy, y, z, fetcher);
        };
        for (int64_t y = block; y <= block + schedule_.rows; ++y) wish(y, front + 2, 0);
        for (int step = 0; step < lean * steps; ++step)
          wish(block - step - 1, front + 1 - step, step);
        const int64_t share = ceil_div(fetcher.lines(), steps * schedule_.rows);
        for (int step = 0; step < steps; ++step) {
          const int64_t z = front - step;
          const std::array halves{part.has(kElectric, step, z), part.has(kMagnetic, step, z)};
          if (!halves[kElectric] && !halves[kMagnetic]) continue;
          const SiteData now = sites.after(step, lattice_);
          const int64_t end = std::min(height, block + schedule_.rows - lean * step);
          for (int64_t y = std::max<int64_t>(0, block - lean * step); y < end; ++y) {
            fetcher.fetch(share);
            advance_row(halves, copy, y, z, now);
          }
        }
      }
    }
  }

  int64_t store_offset(int store, int64_t y, int64_t z) const {
    constexpr int64_t kMissing = -(int64_t{1} << 60);
    const int64_t along_y = lattice_.map(store, 1, y);
    const int64_t along_z = lattice_.map(store, 2, z);
    return (along_y | along_z) < 0 ? kMissing : along_y + along_z;
  }

  void list_row(int64_t copy, int64_t y, int64_t z, Fetcher& fetcher) const {
    const int64_t number = lattice_.row_number(y, z);
    fetcher.add(fields_at_ + copy * copy_size_ + number * 6 * lattice_.pitch, 6 * lattice_.pitch);
    for (int store = 0; store < kStores; ++store) {
      const int64_t offset = store_offset(store, y, z);
      if (offset >= 0)
        fetcher.add(memory_at_ + copy * lattice_.memory_size + offset,
                    lattice_.store_row_sizes[store]);
    }
    for (const ChunkTable<T>& table : tables_) {
      if (!table.first_new.empty())
        fetcher.add(table.numbers() + table.first_new[number],
                    table.first_new[number + 1] - table.first_new[number]);
    }
  }

  void advance_row(std::array<bool, 2> halves, int64_t copy, int64_t y, int64_t z,
                   const SiteData& sites) const {
    const int64_t number = lattice_.row_number(y, z);
    const int64_t row_size = 6 * lattice_.pitch;
    const int64_t own = copy * copy_size_ + number * row_size;
    const int64_t to_zeros = lattice_.copies * copy_size_ - own;
    Row<T> row{.fields = fields_at_ + own,
               .memory = memory_at_ + copy * lattice_.memory_size,
               .lines = lines_,
               .table = nullptr,
               .entries = nullptr,
               .maps = lattice_.maps.data(),
               .width = lattice_.size[0],
               .pitch = lattice_.pitch,
               .line_stride = lattice_.line_stride,
               .y = y,
               .z = z,
               .to_y = 0,
               .to_z = 0,
               .stores = {store_offset(0, y, z), store_offset(1, y, z), store_offset(2, y, z),
                          store_offset(3, y, z)},
               .poles = lattice_.physics.poles};
    for (const Field field : {kMagnetic, kElectric}) {
      if (!halves[field]) continue;
      const auto to_next = [&](int64_t i, int axis, int64_t stride) {
        if (field == kElectric) return i > 0 ? -stride : to_zeros;
        return i + 1 < lattice_.size[axis] ? stride : to_zeros;
      };
      row.to_y = to_next(y, 1, row_size);
      row.to_z = to_next(z, 2, lattice_.plane_size());
      const ChunkTable<T>& table = tables_[field];
      row.table = table.numbers();
      row.entries =
          table.entries.empty() ? nullptr : &table.entries[number * (lattice_.pitch / kChunk)];
      codelets_[field](row);
      for (int64_t i = first_sites_[number]; i < first_sites_[number + 1]; ++i)
        visit_site(sites_[i], field, copy, row.fields, sites);
    }
  }

  void visit_site(const Site& site, Field field, int64_t copy, T* row,
                  const SiteData& sites) const {
    const auto numbers = [&](DevicePointer all, int64_t first) {
      return host_address<T>(all) +
             (copy * (lattice_.rows - first) + site.row - first) * kSiteWidth + 4 * field;
    };
    for (int c = 0; c < 3; ++c) {
      T& value = row[(3 * field + c) * lattice_.pitch + site.x];
      value += numbers(sites.drives, lattice_.first_site)[c];
      if (site.row >= lattice_.first_probe)
        numbers(sites.captures, lattice_.first_probe)[c] = value;
    }
  }

  const Lattice& lattice_;
  Schedule schedule_;
  int threads_;
  int64_t copy_size_;
  Buffer fields_;  // After the last copy comes a row of zeros.
  Buffer memory_;
  T* fields_at_ = host_address<T>(fields_.pointer());
  T* memory_at_ = host_address<T>(memory_.pointer());
  const T* lines_;
  bool is_large_;
  std::array<ChunkTable<T>, 2> tables_;
  std::array<RowCodelet<T>, 2> codelets_;
  std::vector<int64_t> cuts_;
  bool has_borders_ = false;
  std::vector<Site> sites_;
  std::vector<int64_t> first_sites_;  // Of each row.
};

}  // namespace

// A pass brings each row in once, and those that a block leans over once more. A wedge is brought
// in again too.
Schedule best_schedule(const Resident& resident, const Demands& demands) {
  const Lattice& lattice = resident.lattice;
  const int64_t row_bytes =
      real_bytes(lattice.precision) *
      (6 * lattice.pitch + lattice.memory_size / (lattice.size[1] * lattice.size[2]));
  const auto cached_rows =
      static_cast<int64_t>(0.55 * resident.device.info().local_bytes_per_unit / row_bytes);
  std::pair<double, Schedule> best{std::numeric_limits<double>::infinity(), {}};
  const int64_t most = std::min({int64_t{12}, demands.period, lattice.most_steps_per_pass});
  for (int steps = 1; steps <= most; ++steps) {
    if (demands.steps_per_pass > 0 && steps != std::min<int64_t>(demands.steps_per_pass, most))
      continue;
    const int64_t rows = std::clamp<int64_t>(cached_rows / (steps + 1) - 1, 1, lattice.size[1]);
    const int64_t slabs = slabs_per_copy(lattice, steps, demands.threads);
    const double passes = static_cast<double>(ceil_div(demands.period, steps)) / demands.period;
    const double lean = rows < lattice.size[1] ? static_cast<double>(steps) / rows : 0;
    const double wedges = 2.0 * steps * (slabs - 1) / lattice.size[2];
    const bool spills = (steps + 1) * (rows + 1) > cached_rows + steps + 1;
    const double time = (0.6 + (spills ? 1 : passes * (1 + lean + wedges))) / slabs;
    if (time < best.first) best = {time, {steps, rows}};
  }
  return best.second;
}

std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Schedule& schedule,
                                      int threads) {
  if (resident.lattice.precision == Precision::float32)
    return std::make_unique<CpuStepper<float>>(resident, schedule, threads);
  return std::make_unique<CpuStepper<double>>(resident, schedule, threads);
}

}  // namespace undula::fdtd::cpu
