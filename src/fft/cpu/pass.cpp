#include "fft/cpu/pass.hpp"

#include <numeric>
#include <utility>

#include "fft/cpu/hooks.hpp"
#include "fft/cpu/stages.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft::cpu {
namespace {

using runtime::host_address;

constexpr int64_t kBypassRows = 2;
constexpr size_t kMostDimensions = 64;  // Each has a size of at least 2.

std::vector<int64_t> time_order(int64_t rows) {
  std::vector<int64_t> times(rows);
  std::iota(times.begin(), times.end(), 0);
  return times;
}

// The part of Rader's algorithm that goes round the convolution. Frequency 0 is in row 0.
template <class T>
class BypassHook {
 public:
  BypassHook(const Problem& problem, const Shape& shape)
      : BypassHook(problem, shape, *problem.filter->bypass) {}

  // `spare` is two rows. The filter runs between the two halves of the work.
  void apply(const Arguments& arguments, TilePosition position, int lanes, T* tile, T* spare,
             const Multiplier<T>& filter) const {
    if (frequency_.at(position) != 0) return filter.apply(position, tile);
    if (frequency_.lane_step != 0) lanes = 1;
    T* const first = spare;
    T* const total = spare + numbers_;
    in_.load(host_address<T>(arguments.bypass_in), position, lanes, first);
    in_factors_.apply(position, first);
    for (int i = 0; i < numbers_; ++i) total[i] = first[i] + tile[i];
    out_factors_.apply(position, total);
    out_.store(host_address<T>(arguments.bypass_out), position, lanes, total);
    filter.apply(position, tile);
    for (int i = 0; i < numbers_; ++i) tile[i] += first[i];
  }

 private:
  BypassHook(const Problem& problem, const Shape& shape, const Bypass& bypass)
      : numbers_(2 * shape.lanes),
        frequency_(bypass.frequency, shape, false),
        in_(bypass.in, shape, Route::single, {0}),
        out_(bypass.out, shape, Route::single, {0}),
        in_factors_(problem, shape, bypass.in.factors, std::nullopt, {0}),
        out_factors_(problem, shape, bypass.out.factors, std::nullopt, {0}) {}

  int numbers_;
  TileIndex frequency_;
  Mover<T> in_, out_;
  Multiplier<T> in_factors_, out_factors_;
};

template <class T>
class TilePass final : public Pass {
 public:
  TilePass(const Problem& problem, const Schedule& schedule)
      : shape_(problem, schedule, vector_lanes(problem.precision)),
        threads_(schedule.threads),
        tile_bytes_(tile_bytes(problem, shape_.lanes)),
        transforms_across_(shape_.across < problem.rank() ? problem.dimensions[shape_.across].size
                                                          : 1) {
    const auto& radices = schedule.radices;
    const auto times = time_order(shape_.rows);
    const auto frequencies = frequency_order(radices);
    const auto& last_order = problem.filter ? times : frequencies;
    const auto direct = [&](const Port& port, Route route) {
      using Direct = typename Stages<T>::Direct;
      return route == Route::direct
                 ? std::optional(Direct{step_along(port.address, shape_.axis), port.imaginary})
                 : std::nullopt;
    };
    Factors last_factors = problem.out.factors;
    typename Stages<T>::Settings settings{.backward = problem.backward,
                                          .in = direct(problem.in, shape_.in)};
    if (problem.filter) {
      before_filter_.emplace(radices, shape_.lanes, settings);
      filter_.emplace(problem, shape_, problem.filter->factors, std::nullopt, frequencies);
      if (problem.has_bypass()) bypass_.emplace(problem, shape_);
      settings = {.backward = true, .retraces = true};
    }
    if (radices.size() > 1) std::swap(settings.scale, last_factors.scale);
    settings.out = direct(problem.out, shape_.out);
    stages_.emplace(radices, shape_.lanes, settings);
    in_.emplace(problem.in, shape_, shape_.in, times);
    out_.emplace(problem.out, shape_, shape_.out, last_order);
    in_factors_.emplace(problem, shape_, problem.in.factors, problem.in.permutation, times);
    out_factors_.emplace(problem, shape_, last_factors, problem.out.permutation, last_order);
    for (size_t d = 0; d < problem.rank(); ++d) sizes_.push_back(shape_.tiles_along(problem, d));
  }

  void run(const Arguments& arguments) const override {
    runtime::share_out(shape_.tiles, threads_, [&](int64_t first, int64_t last, int thread) {
      T* const tile = host_address<T>(arguments.workspace + thread * tile_bytes_);
      const size_t rank = sizes_.size();
      std::array<int64_t, kMostDimensions> position;
      position[rank] = 0;
      int64_t rest = first;
      for (size_t d = rank; d-- > 0;) {
        position[d] = rest == 0 ? 0 : rest % sizes_[d];
        if (rest != 0) rest /= sizes_[d];
      }
      for (int64_t number = first; number < last; ++number) {
        const int64_t left = transforms_across_ - position[shape_.across] * shape_.lanes;
        run_tile(arguments, {position.data(), rank},
                 static_cast<int>(std::min<int64_t>(left, shape_.lanes)), tile);
        for (size_t d = rank; d-- > 0 && ++position[d] == sizes_[d];) position[d] = 0;
      }
    });
  }

 private:
  void run_tile(const Arguments& arguments, TilePosition position, int lanes, T* tile) const {
    T* const in = host_address<T>(arguments.in);
    T* const out = host_address<T>(arguments.out);
    const bool is_full = lanes == shape_.lanes;
    T* from = is_full && shape_.in == Route::direct ? in_->start(in, position) : nullptr;
    T* const to = is_full && shape_.out == Route::direct ? out_->start(out, position) : nullptr;
    if (from == nullptr) {
      in_->load(in, position, lanes, tile);
      in_factors_->apply(position, tile);
    }
    if (filter_) {
      before_filter_->run(std::exchange(from, nullptr), tile, nullptr);
      if (bypass_) {
        bypass_->apply(arguments, position, lanes, tile, tile + 2 * shape_.lanes * shape_.rows,
                       *filter_);
      } else {
        filter_->apply(position, tile);
      }
    }
    stages_->run(from, tile, to);
    if (to == nullptr) {
      out_factors_->apply(position, tile);
      out_->store(out, position, lanes, tile);
    }
  }

  Shape shape_;
  int threads_;
  int64_t tile_bytes_;
  int64_t transforms_across_;
  std::vector<int64_t> sizes_;  // Of each dimension, in tiles.
  std::optional<Mover<T>> in_, out_;
  std::optional<Multiplier<T>> in_factors_, filter_, out_factors_;
  std::optional<Stages<T>> before_filter_, stages_;
  std::optional<BypassHook<T>> bypass_;
};

}  // namespace

int vector_lanes(Precision precision) {
  return precision == Precision::float32 ? tile_kernels<float>().lanes
                                         : tile_kernels<double>().lanes;
}

int64_t tile_bytes(const Problem& problem, int lanes) {
  return round_up((problem.length() + kBypassRows) * lanes * complex_bytes(problem.precision),
                  kWorkspaceAlignment);
}

std::unique_ptr<Pass> make_pass(const Problem& problem, const Schedule& schedule) {
  if (problem.precision == Precision::float32) {
    return std::make_unique<TilePass<float>>(problem, schedule);
  }
  return std::make_unique<TilePass<double>>(problem, schedule);
}

}  // namespace undula::fft::cpu
