#include <fmt/format.h>

#include <algorithm>
#include <undula/signal.hpp>

#include "commands.hpp"
#include "core/error.hpp"
#include "fft/transform.hpp"
#include "io/power_picture.hpp"
#include "runtime/buffers.hpp"
#include "runtime/visit.hpp"
#include "signal/stream.hpp"
#include "streaming.hpp"

namespace undula::cli {
namespace {

using Sizes = std::vector<int64_t>;
using io::Recording;

Sizes strides_for(Sizes shape, bool fortran_order) {
  if (fortran_order) std::ranges::reverse(shape);
  Sizes strides = runtime::row_major(shape);
  if (fortran_order) std::ranges::reverse(strides);
  return strides;
}

// A series is [frame, channel, time], less the first two where there are no frames or one channel.
class FileTransform {
 public:
  explicit FileTransform(const Settings& given)
      : in_(io::open_recording(given.input, with_options({}, given))),
        s_(with_checked_outputs(given, in_->name, in_->kind == Recording::Kind::array)),
        gives_image_(io::format_of(s_.output) == "png") {
    require(!s_.output.empty() || !s_.plot.empty(), "give an output with -o, or --plot");
    const std::string format = io::format_of(s_.output);
    require(s_.is_raw || format.empty() || format == "npy" || gives_image_,
            "the output can be .npy, .png, or with --raw the bare numbers, but not {}", format);
    require(!gives_image_ || s_.inverse,
            "a spectrum makes no image; save it as .npy, or draw it with --plot");
    require(s_.plot.empty() || !s_.inverse,
            "--plot draws a spectrum, so it does not go with --inverse");
    require(!in_->has_channels_apart || in_->shape[1] == 1,
            "the channels of a DCA1000 file need `undula radar`");
    if (s_.frame == 0 && in_->kind == Recording::Kind::series &&
        in_->shape[0] == Recording::kUnknown)
      whole_ = in_->read_all();
    view();
    if (s_.axes.empty())
      s_.axes =
          in_->kind == Recording::Kind::image || gives_image_ ? std::vector{0, 1} : std::vector{-1};
    describe();
  }

  void run() {
    const Device device = device_for(s_, *in_);
    fortran_order_ = in_->fortran_order;
    const size_t slowest = fortran_order_ ? shape_.size() - 1 : 0;
    const bool streams = !std::ranges::contains(axes_, slowest) &&
                         (s_.frame > 0 || (in_->kind == Recording::Kind::array && !gives_image_));
    require(streams || s_.frame == 0,
            "--frame makes axis 0 count the frames, so it cannot be transformed");
    if (!s_.output.empty() && !gives_image_) {
      Sizes shape = out_shape_;
      if (is_open_ended()) shape[0] = Recording::kUnknown;
      out_.emplace(s_.output, shape, fortran_order_, transform_.precision, !gives_real(),
                   s_.is_raw);
    }
    if (!s_.plot.empty())
      picture_.emplace(curve_axis() ? out_shape_[*curve_axis()] : 1, out_shape_[plotted_axis()]);
    streams ? stream(device, slowest) : at_once(device);
    if (picture_) draw();
    if (out_) out_->commit();
  }

 private:
  bool is_open_ended() const { return s_.frame > 0 && in_->shape[0] == Recording::kUnknown; }
  bool gives_real() const { return s_.real && s_.inverse; }

  void view() {
    shape_ = in_->shape;
    if (in_->kind != Recording::Kind::series && s_.frame == 0) {
      transform_.input.strides = strides_for(shape_, in_->fortran_order);
      return;
    }
    require(in_->kind == Recording::Kind::series || shape_.size() == 1,
            "--frame cuts up a recording or a list, and {} has shape ({})", in_->name,
            fmt::join(shape_, ", "));
    in_->fortran_order = false;
    const int64_t channels = shape_.size() == 2 ? shape_[1] : 1;
    const int64_t length = shape_[0];
    require(length != 0, "{} has no samples", in_->name);
    shape_.clear();
    const auto add = [&](int64_t size, int64_t stride) {
      shape_.push_back(size);
      transform_.input.strides.push_back(stride);
    };
    if (s_.frame > 0)
      add(is_open_ended() ? 1 : ceil_div(length, s_.frame), checked_multiply(s_.frame, channels));
    if (channels > 1) channel_axis_ = shape_.size();
    if (channels > 1) add(channels, 1);
    add(s_.frame > 0 ? s_.frame : length, channels);
  }

  void describe() {
    const bool to_half = s_.real && !s_.inverse;
    require(!to_half || !in_->is_complex, "{} holds complex numbers, and --real needs real ones",
            in_->name);
    require(s_.sizes.empty() || s_.sizes.size() == s_.axes.size(),
            "--size gives {} lengths for {} axes", s_.sizes.size(), s_.axes.size());
    fft::Transform& t = transform_;
    t.shape = t.input.shape = shape_;
    t.axes = s_.axes;
    t.precision = in_->precision;
    t.direction = s_.inverse ? fft::Direction::inverse : fft::Direction::forward;
    t.norm = s_.norm;
    t.input.is_real = !in_->is_complex;
    fft::state(t, Device("cpu").info(), 1);  // The axes must be sound before they are used here.
    for (const int axis : s_.axes)
      axes_.push_back((axis + std::ssize(shape_)) % std::ssize(shape_));
    const size_t last = axes_.back();
    if (gives_real()) t.shape[last] = 2 * (shape_[last] - 1);
    for (size_t i = 0; i < s_.sizes.size(); ++i) t.shape[axes_[i]] = s_.sizes[i];
    require(std::ranges::min(t.shape) > 0,
            "the output would have shape ({}); give positive lengths with --size",
            fmt::join(t.shape, ", "));
    t.kind = to_half        ? fft::Kind::real_to_complex
             : gives_real() ? fft::Kind::complex_to_real
                            : fft::Kind::complex;
    out_shape_ = t.shape;
    if (to_half) out_shape_[last] = out_shape_[last] / 2 + 1;
    t.output.strides = strides_for(out_shape_, in_->fortran_order);
    fft::state(t, Device("cpu").info(), 1);  // And the sizes, before memory is taken for them.
    if (!s_.window.empty()) make_window();
  }

  // The product of one along each transformed axis, over the points that the transform takes.
  void make_window() {
    require(!s_.inverse, "--window goes with a forward transform");
    transform_.input.multiplier = {false, Sizes(shape_.size())};
    window_ = {1};
    for (const size_t axis : axes_) {
      const int64_t size = std::min(shape_[axis], transform_.shape[axis]);
      std::vector<double> longer;
      for (const double factor : signal::Window{s_.window}.sampled(size)) {
        for (const double weight : window_) longer.push_back(factor * weight);
      }
      transform_.input.multiplier->strides[axis] = std::ssize(window_);
      window_ = std::move(longer);
    }
  }

  void at_once(const Device& device) {
    const io::Array in = whole_ ? *whole_ : in_->read_all();
    transform_.in_place = in.is_complex && !gives_real() && out_shape_ == shape_ &&
                          transform_.input.strides == transform_.output.strides;
    io::Array out = transform_.in_place ? in
                                        : io::Array::allocate(out_shape_, fortran_order_,
                                                              in.precision, !gives_real());
    out.shape = out_shape_;
    const io::Array window{
        {}, false, in.precision, false, real_buffer(Device("cpu"), in.precision, window_)};
    fft::Plan(transform_, device, s_.options)
        .execute(in.bytes(), out.bytes(),
                 {.input_multiplier = window_.empty() ? fft::HostInput() : window.bytes()});
    if (gives_image_) io::write_image(s_.output, out, s_.bits);
    deliver(out.bytes(), out_shape_);
  }

  void stream(const Device& device, size_t axis) {
    const int64_t frames = is_open_ended() ? 0 : shape_[axis];
    const int64_t in_count = checked_product(shape_) / shape_[axis];
    const int64_t in_bytes = in_count * in_->element_bytes();
    const int64_t out_bytes = checked_product(out_shape_) / shape_[axis] *
                              real_bytes(in_->precision) * (gives_real() ? 1 : 2);
    const signal::Flow flow(device, frames, in_bytes, out_bytes, s_.options.threads);
    fft::Transform chunk = transform_;
    chunk.shape[axis] = chunk.input.shape[axis] = flow.per_chunk;
    const fft::Plan plan(chunk, device, {s_.options.effort, flow.threads_each});
    const Buffer window = real_buffer(device, in_->precision, window_);
    ProgressBar bar(s_.quiet, frames * in_bytes);
    int64_t missing = 0;
    const auto read = [&](std::span<std::byte> into) {
      const int64_t got = in_->read(into.data(), flow.per_chunk * in_count);
      if (got % in_count != 0) missing = in_count - got % in_count;
      std::fill_n(into.data() + got * in_->element_bytes(),
                  (round_up(got, in_count) - got) * in_->element_bytes(), std::byte());
      return ceil_div(got, in_count);
    };
    const int64_t done =
        flow.run(read, [&](DevicePointer in, DevicePointer out, const Stream& stream) {
          plan.execute(in, out, stream,
                       {.input_multiplier = window_.empty() ? DevicePointer() : window.pointer()});
          return [&](int64_t first, std::span<const std::byte> results) {
            Sizes shape = out_shape_;
            shape[axis] = std::ssize(results) / out_bytes;
            deliver(results, shape);
            bar.show((first + shape[axis]) * in_bytes);
          };
        });
    require(done > 0, "{} has no samples", in_->name);
    if (missing > 0 && !s_.quiet)
      fmt::print(stderr,
                 "note: {} ends in the middle of a frame, which is filled up with {} zeros\n",
                 in_->name, missing * s_.frame / in_count);
  }

  // The last transformed axis runs across the picture. Down it goes the one before, or a few
  // channels.
  size_t plotted_axis() const { return std::ranges::max(axes_); }
  std::optional<size_t> curve_axis() const {
    std::optional<size_t> found;
    for (const size_t axis : axes_)
      found = axis == plotted_axis() ? found : std::max(found.value_or(0), axis);
    return found || !channel_axis_ || shape_[*channel_axis_] > 6 || channel_axis_ == plotted_axis()
               ? found
               : channel_axis_;
  }

  void deliver(std::span<const std::byte> results, const Sizes& shape) {
    if (out_) out_->write(results);
    if (!picture_) return;
    std::vector<io::PowerPicture::Walk> walks;
    for (size_t d = 0; d < shape.size(); ++d)
      walks.push_back({shape[d], transform_.output.strides[d],
                       d == plotted_axis() ? 1
                       : d == curve_axis() ? shape[plotted_axis()]
                                           : 0});
    picture_->add_amplitudes(results.data(), in_->precision, walks);
  }

  io::PowerPicture::Axis frequencies(size_t axis) const {
    const int64_t size = transform_.shape[axis];
    const bool is_time = in_->sample_rate > 0 && axis + 1 == shape_.size();
    const bool is_half = out_shape_[axis] < size || (!in_->is_complex && axes_.size() == 1);
    const double spacing = (is_time ? in_->sample_rate : 1) / static_cast<double>(size);
    const int64_t first = is_half ? 0 : -(size / 2);
    const bool is_image = in_->kind == Recording::Kind::image;
    const std::string name = axes_.size() == 1 ? "frequency"
                             : !is_image       ? fmt::format("frequency along axis {}", axis)
                             : axis == 0       ? "vertical frequency"
                                               : "horizontal frequency";
    return {{name, is_time    ? "Hz"
                   : is_image ? "cycles/pixel"
                              : "cycles/sample"},
            first,
            is_half ? size / 2 + 1 : size,
            1,
            (is_time && in_->is_complex ? in_->centre_frequency : 0) +
                spacing * static_cast<double>(first),
            spacing};
  }

  void draw() const {
    const std::string title =
        "Spectrum of " + std::filesystem::path(in_->name).filename().string().substr(0, 60);
    if (axes_.size() > 1)
      return picture_->write_map(s_.plot, title, frequencies(plotted_axis()),
                                 frequencies(curve_axis().value()));
    std::vector<std::string> names{""};
    if (const auto axis = curve_axis()) {
      names = in_->channel_names;
      while (std::ssize(names) < shape_[*axis])
        names.push_back(fmt::format("channel {}", names.size()));
    }
    picture_->write_curves(s_.plot, title, frequencies(plotted_axis()), names);
  }

  std::unique_ptr<Recording> in_;
  Settings s_;
  bool gives_image_, fortran_order_ = false;
  std::optional<io::Array> whole_;
  Sizes shape_, out_shape_;
  std::vector<size_t> axes_;
  std::optional<size_t> channel_axis_;
  fft::Transform transform_;
  std::vector<double> window_;
  std::optional<io::NpyWriter> out_;
  std::optional<io::PowerPicture> picture_;
};

}  // namespace

void run_fft(const Settings& settings) { FileTransform(settings).run(); }

}  // namespace undula::cli
