#include "fft/cpu/mover.hpp"

#include <algorithm>

#include "fft/tables.hpp"
#include "runtime/cpu/host_driver.hpp"

namespace undula::fft::cpu {

using runtime::host_address;

namespace {

Slope slope_of(const TileIndex& index, int64_t origin, int part, const Slope& mapped) {
  return Slope{origin + index.within(0, 0, part), index.row_step, index.lane_step} +
         mapped * index.mapped;
}

}  // namespace

TileIndex::TileIndex(const Index& index, const Shape& shape)
    : steps(index.steps),
      offset(index.offset),
      row_step(step_along(index, shape.axis)),
      lane_step(step_along(index, shape.across)),
      part(index.part),
      mapped(index.mapped),
      is_same_for_all_transforms(varies_only_along(index, shape.axis)) {
  if (shape.across < steps.size()) steps[shape.across] *= shape.lanes;
}

template <class T>
Mover<T>::Mover(const Port& port, const Shape& shape, const std::vector<int64_t>& held)
    : element_(port.element),
      parts_(port.parts()),
      parts_go_together_(port.form != Form::packed),
      address_(port.address, shape),
      permuted_(permutation_values(port.permutation)),
      place_of_position_(held.size()) {
  for (const Bound& bound : port.bounds) bounds_.push_back({{bound.index, shape}, bound.limit});
  if (port.permutation) sources_ = {{port.permutation->source, shape}};
  if (port.fold) sources_ = {{port.fold->out, shape}, {port.fold->back, shape}};
  if (port.start) start_.emplace(*port.start, shape);
  for (int64_t row = 0; row < std::ssize(held); ++row)
    place_of_position_[held[row]] = row * 2 * shape.lanes;
  for (int lane = 0; lane < shape.lanes; ++lane) lane_starts_.push_back(lane * address_.lane_step);
  is_listed_ = element_ == Element::native && list_rows();
}

template <class T>
int64_t Mover<T>::mapping(int64_t row, int part) const {
  if (sources_.empty()) return 0;
  const int64_t first = sources_[0].within(row, 0, part);
  return sources_.size() == 1 ? permuted_[first]
                              : std::min(first, sources_[1].within(row, 0, part));
}

template <class T>
bool Mover<T>::list_rows() {
  for (const TileIndex& source : sources_) {
    if (!source.is_same_for_all_transforms) return false;
  }
  struct Number {
    int64_t offset;
    long place;
    auto operator<=>(const Number&) const = default;
  };
  std::array<std::vector<Number>, 2> present;
  bool in_pairs = parts_ == 2 && (parts_go_together_ || sources_.empty());
  const int64_t rows = std::ssize(place_of_position_);
  for (int64_t row = 0; row < rows; ++row) {
    for (int part = 0; part < 2; ++part) {
      const int own = parts_go_together_ ? 0 : part;
      const int64_t mapped = mapping(row, own);
      const auto excludes = [&](const Limit& bound) {
        return bound.index.is_same_for_all_transforms &&
               bound.index.within(row, 0, own, mapped) >= bound.limit;
      };
      const long place = place_of_position_[row] + part * kernels_.lanes;
      if (part >= parts_ || std::any_of(bounds_.begin(), bounds_.end(), excludes)) {
        absent_.push_back(place);
      } else {
        present.at(part).push_back({address_.within(row, 0, part, mapped), place});
      }
    }
    in_pairs = in_pairs && present[0].size() == present[1].size();
  }
  std::vector<Number>& numbers = present[0];
  if (!in_pairs) numbers.append_range(present[1]);
  std::sort(numbers.begin(), numbers.end());
  std::vector<int64_t> offsets;
  for (const auto& [offset, place] : numbers) {
    if (!offsets.empty() && offset == offsets.back()) {
      repeats_.emplace_back(places_.back(), place);
      if (in_pairs) repeats_.emplace_back(places_.back() + kernels_.lanes, place + kernels_.lanes);
    } else {
      offsets.push_back(offset);
      places_.push_back(place);
    }
  }

  const int64_t adjacent = in_pairs && address_.part == 1 ? 2 : 1;
  const int64_t step = offsets.size() > 1 ? offsets[1] - offsets[0] : adjacent;
  // A fold leaves a gap where it turns back.
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (i == 0 || offsets[i] - offsets[i - 1] != step) stretches_.push_back({offsets[i], i});
    ++stretches_.back().rows;
  }
  if (std::ssize(stretches_) > (sources_.empty() ? 1 : 2)) return false;
  // A bound that cuts each tile in another place is followed only where it cuts off the last rows.
  const bool is_in_order =
      sources_.empty() && address_.row_step > 0 && std::ssize(absent_) == (2 - parts_) * rows;
  for (const Limit& bound : bounds_) {
    const TileIndex& index = bound.index;
    if (index.is_same_for_all_transforms) continue;
    if (!is_in_order || index.row_step < 0 || index.lane_step < 0 || index.part < 0) return false;
  }
  block_ = {.row_step = step, .imaginary = address_.part, .parts = in_pairs ? 2 : 1};
  const bool lanes_are_listed = start_ && start_->lane_step != 0;
  goes_along_ = kernels_.lanes > 1 && (address_.lane_step != adjacent || lanes_are_listed);
  return !goes_along_ || step == adjacent;
}

template <class T>
T* Mover<T>::origin(DevicePointer array, const Visit& visit) const {
  return host_address<T>(array) + address_.offset + address_.at(visit);
}

template <class T>
void Mover<T>::load(DevicePointer array, const Visit& visit, T* tile) const {
  move<false>(array, visit, tile);
}

template <class T>
void Mover<T>::store(DevicePointer array, const Visit& visit, T* tile) const {
  move<true>(array, visit, tile);
}

template <class T>
template <bool kStore>
void Mover<T>::move(DevicePointer array, const Visit& visit, T* tile) const {
  const int64_t rows = std::ssize(place_of_position_);
  if (!is_listed_) return move_singly<kStore>(array, visit, tile, 0, rows);
  // Rows below `whole` are in memory for every lane, and those from `some` on for none.
  int64_t whole = rows;
  int64_t some = rows;
  for (const Limit& bound : bounds_) {
    const TileIndex& index = bound.index;
    if (index.is_same_for_all_transforms) continue;
    const auto rows_below = [&](int64_t room) {
      return room <= 0 ? 0 : index.row_step == 0 ? rows : ceil_div(room, index.row_step);
    };
    const int64_t room = bound.limit - index.at(visit) - index.offset;
    whole = std::min(whole, rows_below(room - (visit.lanes - 1) * index.lane_step - index.part));
    some = std::min(some, rows_below(room));
  }
  Block block = block_;
  block.lanes = visit.lanes;
  block.lane_starts = lane_starts_.data();
  T* memory = host_address<T>(array) + address_.at(visit);
  std::array<long, kMostLanes> starts;
  if (start_) {
    const long* listed =
        host_address<long>(visit.arguments.operands[static_cast<size_t>(Slot::starts)]) +
        start_->at(visit);
    for (int lane = 0; lane < visit.lanes; ++lane) {
      starts[lane] =
          lane_starts_[lane] + listed[start_->within(0, lane, 0)] - listed[start_->offset];
    }
    memory += listed[start_->offset];
    block.lane_starts = starts.data();
  }
  const auto kernel = goes_along_ ? (kStore ? kernels_.store_along : kernels_.load_along)
                      : kStore    ? kernels_.store_across
                                  : kernels_.load_across;
  for (const Stretch& stretch : stretches_) {
    block.rows = whole < rows ? whole : stretch.rows;
    block.places = &places_[stretch.first_place];
    kernel(memory + stretch.first_number, tile, block);
  }
  if constexpr (!kStore) {
    if (!absent_.empty()) kernels_.clear(tile, absent_.data(), std::ssize(absent_), 1);
    if (some < rows) kernels_.clear(tile, place_of_position_.data() + some, rows - some, 2);
    for (const auto& [from, to] : repeats_) std::copy_n(tile + from, kernels_.lanes, tile + to);
  }
  if (whole < some) move_singly<kStore>(array, visit, tile, whole, some);
}

template <class T>
template <bool kStore>
void Mover<T>::move_singly(DevicePointer array, const Visit& visit, T* tile, int64_t first,
                           int64_t last) const {
  constexpr int64_t kCachedRows = 64;
  const int64_t origin = address_.at(visit);
  std::array<long, kMostLanes> starts{};
  for (int lane = 0; start_ && lane < visit.lanes; ++lane)
    starts[lane] = host_address<long>(visit.arguments.operands[static_cast<size_t>(
        Slot::starts)])[start_->at(visit) + start_->within(0, lane, 0)];
  for (; first < last; first += kCachedRows) {
    const Patch rows{first, std::min(kCachedRows, last - first), 0, visit.lanes};
    if (!kStore) kernels_.clear(tile, place_of_position_.data() + first, rows.rows, 2);
    for (int part = 0; part < parts_; ++part) {
      each_patch(
          rows, visit, parts_go_together_ ? 0 : part, [&](const Patch& patch, const Slope& mapped) {
            const Slope address =
                slope_of(address_, origin, part, permuted_.empty() ? mapped : Slope{});
            const auto go = [&](const auto& offset) {
              copy_patch<kStore>(patch, std::abs(address.row) < std::abs(address.lane), element_,
                                 host_address(array), offset, tile + part * kernels_.lanes,
                                 place_of_position_.data());
            };
            if (!start_ && permuted_.empty()) return go(address);
            go([&](int64_t row, int64_t lane) {
              return address(row, lane) + starts[lane] +
                     (permuted_.empty() ? 0 : address_.mapped * permuted_[mapped(row, lane)]);
            });
          });
    }
  }
}

// Halves a patch until no fold or bound runs through it. For each piece that is in memory, `take`
// gets the value of the fold, or the source of the permutation.
template <class T>
template <class Take>
void Mover<T>::each_patch(const Patch& patch, const Visit& visit, int part,
                          const Take& take) const {
  const auto seen = [&](const TileIndex& index, const Slope& mapped) {
    return slope_of(index, index.at(visit), part, mapped);
  };
  const auto halve = [&](const Slope& across) {
    for (const Patch& half : patch.halves(across)) each_patch(half, visit, part, take);
  };
  Slope mapped = sources_.empty() ? Slope{} : seen(sources_[0], {});
  if (sources_.size() == 2) {
    const Slope back = seen(sources_[1], {});
    const Slope lead = mapped + back * -1;
    const auto [least, most] = patch.range(lead);
    if (least < 0 && most > 0) return halve(lead);
    if (most > 0) mapped = back;
  }
  for (const Limit& bound : bounds_) {
    const bool is_scattered = !permuted_.empty() && bound.index.mapped != 0;
    if (is_scattered && patch.rows * patch.lanes > 1) return halve({0, 1, 1});
    const Slope index =
        seen(bound.index, is_scattered ? Slope{permuted_[mapped(patch.row, patch.lane)]} : mapped);
    const auto [least, most] = patch.range(index);
    if (least >= bound.limit) return;
    if (most >= bound.limit) return halve(index);
  }
  take(patch, mapped);
}

template class Mover<float>;
template class Mover<double>;

}  // namespace undula::fft::cpu
