#include "fft/cpu/pass.hpp"

#include <numeric>
#include <utility>

#include "fft/cpu/multiplier.hpp"
#include "fft/cpu/stages.hpp"
#include "runtime/cpu/host_driver.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft::cpu {
namespace {

// A thread's workspace is a tile, these rows, and another tile if there is an operand.
constexpr int64_t kExtraRows = 3;

std::vector<int64_t> time_order(int64_t rows) {
  std::vector<int64_t> times(rows);
  std::ranges::iota(times, 0);
  return times;
}

// All that a port does.
template <class T>
class Gate {
 public:
  Gate(const Problem& problem, const Shape& shape, const Port& port,
       const std::vector<int64_t>& held)
      : mover_(port, shape, held),
        multiplier_(problem, shape, port, held),
        rows_(std::ssize(held)),
        result_(port.result),
        is_complex_(port.form == Form::complex) {}

  T* origin(DevicePointer array, const Visit& visit) const { return mover_.origin(array, visit); }

  const Multiplier<T>& multiplier() const { return multiplier_; }

  void load(DevicePointer array, const Visit& visit, T* tile, T* spare) const {
    mover_.load(array, visit, tile);
    multiplier_.after_load(visit, tile, spare);
  }

  void store(DevicePointer array, const Visit& visit, T* tile, T* spare) const {
    multiplier_.before_store(visit, tile, spare);
    if (result_ != Result::value) take_sizes_(tile, rows_, is_complex_, result_ == Result::power);
    mover_.store(array, visit, tile);
  }

 private:
  Mover<T> mover_;
  Multiplier<T> multiplier_;
  int64_t rows_;
  Result result_;
  bool is_complex_;
  decltype(TileKernels<T>::take_sizes) take_sizes_ = tile_kernels<T>().take_sizes;
};

// The part of Rader's algorithm that goes round the convolution. Frequency 0 is in row 0.
template <class T>
class BypassHook {
 public:
  BypassHook(const Problem& problem, const Shape& shape, const Bypass& bypass)
      : numbers_(2 * shape.lanes),
        frequency_(bypass.frequency, shape),
        in_(problem, shape, bypass.in, {0}),
        out_(problem, shape, bypass.out, {0}) {}

  // The filter runs between the two halves of the work.
  void apply(const Visit& visit, T* tile, T* extra, T* spare, const Multiplier<T>& filter) const {
    if (frequency_.at(visit) != 0) return filter.before_store(visit, tile, spare);
    const Visit at_zero{visit.arguments, visit.position,
                        frequency_.lane_step != 0 ? 1 : visit.lanes};
    T* const first = extra;
    T* const total = extra + numbers_;
    in_.load(visit.arguments.bypass_in, at_zero, first, spare);
    for (int i = 0; i < numbers_; ++i) total[i] = first[i] + tile[i];
    out_.store(visit.arguments.bypass_out, at_zero, total, spare);
    filter.before_store(visit, tile, spare);
    for (int i = 0; i < numbers_; ++i) tile[i] += first[i];
  }

 private:
  int numbers_;
  TileIndex frequency_;
  Gate<T> in_, out_;
};

template <class T>
class TilePass final : public Pass {
 public:
  TilePass(const Problem& problem, const Schedule& schedule)
      : shape_(problem, schedule, vector_lanes(problem.precision)),
        threads_(schedule.threads),
        tile_bytes_(tile_bytes(problem, shape_.lanes)),
        transforms_across_(shape_.across < problem.rank() ? problem.dimensions[shape_.across].size
                                                          : 1),
        untangles_first_(problem.tangles_on_load()) {
    const auto& radices = schedule.radices;
    const auto times = time_order(shape_.rows);
    const auto frequencies = frequency_order(radices);
    const auto direct = [&](const Port& port, Route route) {
      using Direct = Stages<T>::Direct;
      return route == Route::direct
                 ? std::optional(Direct{step_along(port.address, shape_.axis), port.address.part})
                 : std::nullopt;
    };
    typename Stages<T>::Settings settings{.backward = problem.backward,
                                          .in = direct(problem.in, shape_.in)};
    if (problem.filter) {
      before_filter_.emplace(radices, shape_.lanes, settings);
      filter_.emplace(problem, shape_, problem.filter->taps, frequencies);
      if (problem.filter->bypass) bypass_.emplace(problem, shape_, *problem.filter->bypass);
      settings = {.backward = true, .retraces = true};
    }
    Port out = problem.out;
    if (radices.size() > 1) std::swap(settings.scale, out.factors.scale);
    if (problem.tangle) {
      Port mirror = problem.tangle->mirror;
      if (!untangles_first_) mirror.factors.scale = out.factors.scale;
      last_point_.emplace(problem, shape_, mirror, std::vector<int64_t>{0});
      untangling_ = untangling<T>(untangles_first_ ? times : frequencies, shape_.lanes,
                                  *table_values(problem.tangle->weight.table));
    }
    settings.out = direct(out, shape_.out);
    stages_.emplace(radices, shape_.lanes, settings);
    in_.emplace(problem, shape_, problem.in, times);
    out_.emplace(problem, shape_, out, problem.filter ? times : frequencies);
    if (schedule.fetches_ahead) {
      const int64_t part = problem.in.address.part;
      const bool is_planar = shape_.in != Route::along && part != 1;
      ahead_ = {nullptr, fetch_step(problem.in, shape_, shape_.in),
                is_planar ? part : shape_.lanes};
    }
    sizes_.resize(problem.rank());
    for (size_t d = 0; d < problem.rank(); ++d) {
      sizes_[d] = shape_.tiles_along(problem, d);
      if (sizes_[d] > 1) fastest_ = d;
    }
    if (sizes_.empty()) return;
    run_ = {.in_advance = TileIndex(problem.in.address, shape_).steps[fastest_],
            .out_advance = TileIndex(out.address, shape_).steps[fastest_],
            .in_distance = step_along(problem.in.address,
                                      shape_.in == Route::along ? shape_.across : shape_.axis),
            .out_distance = step_along(out.address, shape_.across),
            .out_imaginary = out.address.part,
            .scale = static_cast<T>(out.factors.scale),
            .backward = problem.backward};
    if (shape_.turn) turning_ = find_turning_codelet<T>(radices.front(), *shape_.turn);
    if (shape_.turn > Turn::square) run_.factor_advance = out_->multiplier().factor_step(fastest_);
    if (shape_.turn == Turn::square) {
      square_twiddles_ = square_twiddles<T>(radices.front(), shape_.lanes,
                                            problem.out.factors.scale, problem.backward);
      run_.factors = runtime::host_address<T>(square_twiddles_->pointer());
    }
    takes_runs_ =
        shape_.turn || (shape_.in == Route::direct && shape_.out == Route::direct && !filter_);
  }

  void run(const Arguments& arguments) const override {
    runtime::deal_out(
        shape_.tiles, threads_, arguments.team, [&](int64_t first, int64_t last, int thread) {
          T* const tile = runtime::host_address<T>(arguments.workspace + thread * tile_bytes_);
          const size_t rank = sizes_.size();
          std::array<int64_t, 2 * kMaxRank> position;
          position[rank] = 0;
          int64_t rest = first;
          for (size_t d = rank; d-- > 0;) {
            position[d] = rest == 0 ? 0 : rest % sizes_[d];
            if (rest != 0) rest /= sizes_[d];
          }
          for (int64_t number = first; number < last; ++number) {
            const int64_t left = transforms_across_ - position[shape_.across] * shape_.lanes;
            const Visit visit{arguments,
                              {position.data(), rank},
                              static_cast<int>(std::min<int64_t>(left, shape_.lanes))};
            if (takes_runs_ && left >= shape_.lanes) {
              const int64_t full = fastest_ == shape_.across
                                       ? left / shape_.lanes
                                       : sizes_[fastest_] - position[fastest_];
              const int64_t count = std::min(full, last - number);
              run_full_tiles(visit, count, tile);
              number += count - 1;
              position[fastest_] += count - 1;
            } else {
              run_tile(visit, tile);
            }
            for (size_t d = rank; d-- > 0 && ++position[d] == sizes_[d];) position[d] = 0;
          }
        });
  }

 private:
  void run_full_tiles(const Visit& first, int64_t count, T* tile) const {
    TurningRun<T> run = run_;
    run.in = in_->origin(first.arguments.in, first);
    run.out = out_->origin(first.arguments.out, first);
    run.count = count;
    if (shape_.turn > Turn::square) run.factors = out_->multiplier().factors(first);
    if (shape_.turn) return turning_(run);
    for (; count > 0; --count, run.in += run.in_advance, run.out += run.out_advance) {
      stages_->run(run.in, tile, run.out, ahead_.from(run.in + run.in_advance));
    }
  }

  void run_tile(const Visit& visit, T* tile) const {
    const DevicePointer in = visit.arguments.in;
    const DevicePointer out = visit.arguments.out;
    const int64_t row = 2 * shape_.lanes;
    T* const extra = tile + shape_.rows * row;
    T* const spare = extra + kExtraRows * row;
    const bool is_full = visit.lanes == shape_.lanes;
    T* from = is_full && shape_.in == Route::direct ? in_->origin(in, visit) : nullptr;
    T* const to = is_full && shape_.out == Route::direct ? out_->origin(out, visit) : nullptr;
    if (from == nullptr) in_->load(in, visit, tile, spare);
    if (untangles_first_) {
      last_point_->load(in, visit, extra, spare);
      untangling_->run(tile, tile);
    }
    if (filter_) {
      before_filter_->run(std::exchange(from, nullptr), tile, nullptr, {});
      if (bypass_) {
        bypass_->apply(visit, tile, extra, spare, *filter_);
      } else {
        filter_->before_store(visit, tile, spare);
      }
    }
    stages_->run(from, tile, to,
                 ahead_.from(ahead_.step > 0 ? in_->origin(in, visit) + run_.in_advance : nullptr));
    if (untangling_ && !untangles_first_) {
      std::copy_n(tile, row, extra);
      untangling_->run(tile, tile);
      last_point_->store(out, visit, extra, spare);
    }
    if (to == nullptr) out_->store(out, visit, tile, spare);
  }

  Shape shape_;
  int threads_;
  int64_t tile_bytes_;
  int64_t transforms_across_;
  bool untangles_first_;
  Ahead<T> ahead_;
  size_t fastest_ = 0;  // The dimension along which one tile follows another.
  bool takes_runs_ = false;
  TurningRun<T> run_{};
  TurningCodelet<T> turning_ = nullptr;
  std::optional<Buffer> square_twiddles_;
  std::vector<int64_t> sizes_;  // Of each dimension, in tiles.
  std::optional<Gate<T>> in_, out_, last_point_;
  std::optional<Multiplier<T>> filter_;
  std::optional<Stages<T>> before_filter_, stages_;
  std::optional<Stage<T>> untangling_;
  std::optional<BypassHook<T>> bypass_;
};

}  // namespace

int vector_lanes(Precision precision) {
  return precision == Precision::float32 ? tile_kernels<float>().lanes
                                         : tile_kernels<double>().lanes;
}

int64_t tile_bytes(const Problem& problem, int lanes) {
  const bool has_operand = problem.in.factors.operand || problem.out.factors.operand ||
                           (problem.filter && problem.filter->taps.factors.operand) ||
                           problem.has_bypass();
  const int64_t rows = problem.length() * (has_operand ? 2 : 1) + kExtraRows;
  return round_up(rows * lanes * complex_bytes(problem.precision), kWorkspaceAlignment);
}

std::unique_ptr<Pass> make_pass(const Problem& problem, const Schedule& schedule) {
  if (problem.precision == Precision::float32)
    return std::make_unique<TilePass<float>>(problem, schedule);
  return std::make_unique<TilePass<double>>(problem, schedule);
}

}  // namespace undula::fft::cpu
