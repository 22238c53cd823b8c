// The device marks the cells, and the host describes the few that are marked.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "runtime/buffers.hpp"
#include "runtime/workspace.hpp"
#include "signal/gatherer.hpp"
#include "signal/math/kernels.hpp"
#include "signal/thresholds.hpp"

namespace undula::signal {
namespace {

// A row with less of the noise than this is a notch. It neither trains nor detects.
constexpr double kLeastRowPower = 0.1;

Sizes usable_rows(int64_t rows, const Noise& noise) {
  require(noise.row_power.empty() || std::ssize(noise.row_power) == rows,
          "the noise has powers for {} rows, and the map has {}", noise.row_power.size(), rows);
  Sizes usable;
  for (int64_t row = 0; row < rows; ++row) {
    if (noise.row_power.empty() || noise.row_power[row] >= kLeastRowPower) usable.push_back(row);
  }
  require(!usable.empty(), "no row of the map has any noise");
  return usable;
}

int64_t slid_start(int64_t middle, int64_t width, int64_t size) {
  return std::clamp<int64_t>(middle - width / 2, 0, size - width);
}

}  // namespace

class CfarPlan::State {
 public:
  State(std::array<int64_t, 3> shape, const Cfar& cfar, const Noise& noise,
        const runtime::Site& site)
      : site(site),
        extent(runtime::Extent::dense("the powers", site.precision, false, checked_product(shape))),
        stencil(cfar, noise, {std::ssize(usable_rows(shape[1], noise)), shape[2]}),
        rows_(shape[1]),
        columns_(shape[2]),
        items_(shape[0] * rows_ * ceil_div(columns_, kRun)),
        groups_peaks_(cfar.groups_peaks),
        mark_(site, mark_kernel(stencil.rank > 0), {128, 1, 8}, known()),
        gather_(site) {
    list_rows(noise, cfar.wraps_rows);
    lines_on_device_ = buffer_of(site.device, lines_);
    weights_on_device_ = real_buffer(site.device, site.precision, weights_);
    word_bytes_ = items_ * kWordsPerRun * real_bytes(site.precision);
    if (stencil.rank == 0 && stencil.width(0) > 1)
      sums_.emplace(site, column_sums_kernel(), runtime::TeamShape{128, 1, 8}, known());
    sum_bytes_ = sums_ ? round_up(extent.bytes(), 256) : 0;
    workspace_.emplace(site.device, 2 * sum_bytes_ + (site.is_cpu() ? word_bytes_ : 0));
    if (!site.is_cpu()) words_.emplace(site.device, word_bytes_, true);
    is_sparse_ = words_ && words_->pointer().memory == words_->host().data();
  }

  int64_t workspace_bytes() const { return 2 * sum_bytes_ + word_bytes_; }

  std::vector<Detection> detect(DevicePointer powers, const Stream& stream) const {
    require(!site.device.driver().is_capturing(stream.native()),
            "detections come to the host, so they cannot be captured in a graph");
    std::vector<Detection> found;
    std::unique_lock lock(words_mutex_, std::defer_lock);
    if (words_) lock.lock();
    workspace_->use(stream.native(), [&](DevicePointer memory) {
      const DevicePointer words = words_ ? words_->pointer() : memory + 2 * sum_bytes_;
      if (is_sparse_ && !std::exchange(are_words_clear_, false))
        std::ranges::fill(words_->host(), std::byte());
      mark(powers, memory, words, stream.native());
      if (words_) words_->fetch(word_bytes_, stream);
      std::byte* const read = words_ ? words_->host().data() : runtime::host_address(words);
      found = site.precision == Precision::float32 ? take_marked(reinterpret_cast<float*>(read))
                                                   : take_marked(reinterpret_cast<double*>(read));
      if (is_sparse_) are_words_clear_ = true;
    });
    const size_t piece = 1 + (1 << 20) / ((stencil.width(0) + 3) * (stencil.width(1) + 2));
    for (size_t done = 0; done < found.size(); done += piece)
      describe(std::span(found).subspan(done, std::min(piece, found.size() - done)), powers,
               stream);
    return found;
  }

  const runtime::Site site;
  const runtime::Extent extent;
  const Stencil stencil;

 private:
  runtime::KnownArguments known() const {
    return {{"rim_rows", 2 * stencil.training[0]},
            {"height", stencil.width(0)},
            {"guard", stencil.guard[1]},
            {"training", stencil.training[1]}};
  }

  // Makes the tables that math/kernels.hpp tells of. The last of a row's lines is its own.
  void list_rows(const Noise& noise, bool wraps) {
    const Sizes usable = usable_rows(rows_, noise);
    const int64_t count = std::ssize(usable);
    const int64_t height = stencil.width(0);
    const int64_t guarded = stencil.guard_width(0);
    const auto power = [&](int64_t row) {
      return noise.row_power.empty() || height == 1 ? 1 : noise.row_power[row];
    };
    const auto add = [&](int64_t row, double weight) {
      lines_.push_back(row * columns_);
      weights_.push_back(weight);
    };
    for (int64_t row = 0; row < rows_; ++row) {
      const int64_t own = std::ranges::lower_bound(usable, row) - usable.begin();
      const int64_t first = wraps ? own - height / 2 : slid_start(own, height, count);
      const int64_t first_guarded = wraps ? own - guarded / 2 : slid_start(own, guarded, count);
      for (const bool in_guard : {false, true}) {
        for (int64_t i = first; i < first + height; ++i) {
          const int64_t other = usable[(i + count) % count];
          if (in_guard == (first_guarded <= i && i < first_guarded + guarded))
            add(other, 1 / power(other));
        }
      }
      for (const int64_t next : {row - 1, row + 1}) {
        const bool exists = (0 <= next && next < rows_) || (wraps && rows_ > 2);
        add((next + rows_) % rows_, exists ? 1 : 0);
      }
      const double scale = stencil.threshold * power(row) /
                           (stencil.rank > 0 ? 1 : static_cast<double>(stencil.cells()));
      add(row, own < count && usable[own] == row ? scale : INFINITY);
    }
  }

  void mark(DevicePointer powers, DevicePointer sums, DevicePointer words, void* stream) const {
    const int64_t rim = 2 * stencil.training[0];
    const int64_t height = stencil.width(0);
    const DevicePointer lines = lines_on_device_->pointer();
    const DevicePointer weights = weights_on_device_->pointer();
    const auto effort = [&](int64_t each) {
      return static_cast<double>(items_ * std::min<int64_t>(kRun, columns_) * each);
    };
    if (sums_)
      sums_->launch(items_, effort(height),
                    {sums, sums + sum_bytes_, powers, lines, weights, rows_, columns_, rim, height},
                    stream);
    mark_.launch(items_, effort(stencil.rank > 0 ? stencil.cells() : stencil.width(1)),
                 {words, sums_ ? sums : powers, sums_ ? sums + sum_bytes_ : powers, powers, lines,
                  weights, rows_, columns_, rim, height, stencil.guard[1], stencil.training[1],
                  stencil.rank, int64_t{groups_peaks_}, int64_t{is_sparse_}},
                 stream);
  }

  template <class T>
  std::vector<Detection> take_marked(T* words) const {
    std::vector<Detection> found;
    constexpr std::array<char, sizeof(T) * kWordsPerRun> kNone{};
    for (int64_t item = 0; item < items_; ++item, words += kWordsPerRun) {
      if (std::memcmp(kNone.data(), reinterpret_cast<const char*>(words), sizeof kNone) == 0)
        continue;
      const int64_t runs = ceil_div(columns_, kRun);
      for (int i = 0; i < kRun; ++i) {
        if ((static_cast<unsigned>(words[i % kWordsPerRun]) >> i / kWordsPerRun & 1) != 0)
          found.push_back(
              {item / runs / rows_, item / runs % rows_, item % runs * kRun + i, 0, 0, 0, 0});
      }
      std::fill_n(words, kWordsPerRun, 0);
    }
    return found;
  }

  void describe(std::span<Detection> detections, DevicePointer powers, const Stream& stream) const {
    const int64_t height = stencil.width(0);
    const int64_t entries = height + 3;
    const int64_t width = std::min(columns_, stencil.width(1) + 2);
    Sizes starts;
    for (const Detection& one : detections) {
      for (int64_t entry = 0; entry < entries; ++entry)
        starts.push_back(one.frame * rows_ * columns_ + lines_[one.row * entries + entry] +
                         slid_start(one.column, width, columns_));
    }
    const std::vector<double> patches = gather_(powers, starts, width, 1, stream);
    std::vector<double> training;
    for (size_t i = 0; i < detections.size(); ++i) {
      Detection& one = detections[i];
      const double* const weights = &weights_[one.row * entries];
      const int64_t origin = i * entries * width - slid_start(one.column, width, columns_);
      const auto cell = [&](int64_t entry, int64_t column) {
        return 0 <= column && column < columns_ ? patches[origin + entry * width + column] : 0;
      };
      const int64_t first = slid_start(one.column, stencil.width(1), columns_);
      const int64_t guard = slid_start(one.column, stencil.guard_width(1), columns_);
      training.clear();
      for (int64_t entry = 0; entry < height; ++entry) {
        for (int64_t column = first; column < first + stencil.width(1); ++column) {
          if (entry < 2 * stencil.training[0] || column < guard ||
              column >= guard + stencil.guard_width(1))
            training.push_back(cell(entry, column) * weights[entry]);
        }
      }
      if (stencil.rank > 0) {
        std::erase_if(training, [](double power) { return std::isnan(power); });
        std::nth_element(training.begin(), training.begin() + stencil.rank - 1, training.end());
      }
      const double statistic = stencil.rank > 0
                                   ? training[stencil.rank - 1]
                                   : std::ranges::fold_left(training, 0.0, std::plus());
      const auto own = [&](int step) { return cell(height + 2, one.column + step); };
      const auto beside = [&](int64_t entry) { return cell(entry, one.column) * weights[entry]; };
      one.power = own(0);
      one.noise = statistic * weights[height + 2] / (stencil.threshold * stencil.typical);
      one.fine_row =
          static_cast<double>(one.row) + peak_offset(beside(height), one.power, beside(height + 1));
      one.fine_column = static_cast<double>(one.column) + peak_offset(own(-1), one.power, own(1));
    }
  }

  int64_t rows_, columns_, items_;
  bool groups_peaks_;
  runtime::TeamFunction mark_;
  std::optional<runtime::TeamFunction> sums_;
  Gatherer gather_;
  Sizes lines_;
  std::vector<double> weights_;
  std::optional<Buffer> lines_on_device_, weights_on_device_;
  int64_t word_bytes_ = 0, sum_bytes_ = 0;
  // On a CPU these are in the workspace, of which each thread has its own.
  std::optional<runtime::SharedBuffer> words_;
  mutable std::mutex words_mutex_;
  // Words that a GPU writes to the host leave its cache, so there it writes only those with marks.
  bool is_sparse_ = false;
  mutable bool are_words_clear_ = false;
  mutable std::optional<runtime::Workspace> workspace_;
};

CfarPlan::CfarPlan(std::array<int64_t, 3> shape, const Cfar& cfar, const Noise& noise,
                   Precision precision, const Device& device, const Options& options) {
  checked({{shape.begin(), shape.end()}}, precision, "the powers");
  require(shape[1] <= 1 << 22 && shape[2] <= runtime::kCounts.high,
          "a map can have at most 2^22 rows and 2^30 columns");
  state_ = std::make_shared<State>(shape, cfar, noise, site_for(device, precision, options));
}

std::vector<Detection> CfarPlan::detect(DevicePointer powers, const Stream& stream) const {
  runtime::check_pointer(state_->site.device, state_->extent, powers);
  return state_->detect(powers, stream);
}

std::vector<Detection> CfarPlan::detect(fft::HostInput powers) const {
  runtime::Visit visit(state_->site.device);
  return detect(visit.input(state_->extent, powers));
}

double CfarPlan::threshold() const { return state_->stencil.threshold; }

int64_t CfarPlan::workspace_bytes() const { return state_->workspace_bytes(); }

}  // namespace undula::signal
