#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "commands.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"
#include "io/csv.hpp"
#include "io/power_picture.hpp"
#include "io/radar_file.hpp"
#include "signal/stream.hpp"
#include "streaming.hpp"

namespace undula::cli {
namespace {

using io::Recording;
using signal::Target;

enum FrameAxis { kFrame, kChannel, kPulse, kSample };
constexpr std::array<std::string_view, 4> kAxisNames{"frame", "channel", "pulse", "sample"};

io::RadarSetup setup_for(const Settings& s) {
  io::RadarSetup setup = s.config.empty() ? io::RadarSetup() : io::read_radar_setup(s.config);
  setup.reading = with_options(setup.reading, s);
  if (!s.waveform.empty()) setup.waveform = s.waveform;
  if (!setup.waveform.empty()) setup.map.waveform = io::read_waveform(setup.waveform);
  if (s.samples > 0) setup.samples = s.samples;
  if (s.pulses > 0) setup.pulses = s.pulses;
  if (!s.order.empty()) setup.order = s.order;
  if (!s.window.empty()) setup.map.doppler_window = {s.window};
  if (!s.window.empty() && setup.waveform.empty()) setup.map.range_window = {s.window};
  setup.map.removes_clutter = setup.map.removes_clutter || s.removes_clutter;
  if (s.false_alarm_rate > 0) setup.cfar.false_alarm_rate = s.false_alarm_rate;
  if (!s.cfar.empty()) setup.cfar.method = static_cast<signal::Cfar::Method>(s.cfar == "os");
  return setup;
}

std::vector<int> axes_named(std::string order) {
  std::ranges::replace(order, ',', ' ');
  std::istringstream words(io::lower_case(order));
  std::vector<int> axes;
  for (std::string word; words >> word;) {
    if (word.ends_with('s')) word.pop_back();
    const auto axis = static_cast<int>(
        std::ranges::find(kAxisNames, word == "chirp" ? "pulse" : word) - kAxisNames.begin());
    require(axis <= kSample && !std::ranges::contains(axes, axis),
            "the order has \"{}\"; name frame, channel, pulse and sample, each at most once", word);
    axes.push_back(axis);
  }
  return axes;
}

// How a file's numbers make frames.
struct Framing {
  Framing(const Recording& in, const io::RadarSetup& setup) {
    require(in.kind != Recording::Kind::image, "{} is an image, and not a radar's samples",
            in.name);
    std::vector<int> axes = axes_named(setup.order);
    is_flat = in.kind == Recording::Kind::series || in.shape.size() == 1;
    is_flat ? cut_series(in, setup, axes) : take_array(in, setup, axes);
    for (int64_t stride = 1; !axes.empty(); axes.pop_back()) {
      strides[axes.back()] = stride;
      stride = checked_multiply(stride, sizes[axes.back()]);
    }
    elements = checked_product(std::span(sizes).subspan(1));
    require(elements > 0, "{} has no samples", in.name);
    if (!is_flat) {
      frames = sizes[kFrame];
      is_interleaved = frames > 1 && strides[kFrame] != elements;
    } else if (in.shape[0] != Recording::kUnknown) {
      frames = checked_product(in.shape) / elements;
    }
    if (!is_interleaved) strides[kFrame] = elements;
  }

  void cut_series(const Recording& in, const io::RadarSetup& setup, std::vector<int>& axes) {
    require(setup.samples > 0,
            "{} does not tell where its pulses start; give --samples and --pulses, or a --config "
            "that has them",
            in.name);
    sizes = {1, in.shape.size() == 2 ? in.shape[1] : std::max<int64_t>(1, setup.reading.channels),
             setup.pulses, setup.samples};
    require(setup.pulses > 0 || in.shape[0] != Recording::kUnknown,
            "{} does not tell its length; give --pulses", in.name);
    if (setup.pulses == 0)
      sizes[kPulse] =
          std::max<int64_t>(1, checked_product(in.shape) / (sizes[kChannel] * sizes[kSample]));
    if (axes.empty())
      axes = in.has_channels_apart ? std::vector<int>{kPulse, kChannel, kSample}
                                   : std::vector<int>{kPulse, kSample, kChannel};
    if (axes.front() == kFrame) axes.erase(axes.begin());
    for (const int axis : {kChannel, kPulse, kSample})
      require(sizes[axis] == 1 || std::ranges::contains(axes, axis), "the order leaves out \"{}\"",
              kAxisNames.at(axis));
    require(!std::ranges::contains(axes, kFrame),
            "in a recording the frames must come first in the order");
  }

  void take_array(const Recording& in, const io::RadarSetup& setup, std::vector<int>& axes) {
    const auto rank = static_cast<int>(in.shape.size());
    require(2 <= rank && rank <= 4,
            "{} has shape ({}), and not [frame, channel, pulse, sample] or its last axes", in.name,
            fmt::join(in.shape, ", "));
    if (axes.empty()) {
      for (int axis = 4 - rank; axis < 4; ++axis) axes.push_back(axis);
    }
    require(std::ssize(axes) == rank, "the order names {} axes, and {} has {}", axes.size(),
            in.name, rank);
    for (int d = 0; d < rank; ++d) sizes[axes[d]] = in.shape[d];
    const std::array told{int64_t{0}, setup.reading.channels, setup.pulses, setup.samples};
    for (const int axis : {kChannel, kPulse, kSample}) {
      require(told[axis] == 0 || told[axis] == sizes[axis],
              "{} of shape ({}) has {} {}s, not {}; is its --order another?", in.name,
              fmt::join(in.shape, ", "), sizes[axis], kAxisNames.at(axis), told[axis]);
    }
    if (in.fortran_order) std::ranges::reverse(axes);
  }

  void require_whole(const std::string& name, int64_t count, bool drops) const {
    const int64_t pulse = sizes[kChannel] * sizes[kSample];
    const int64_t rest = count % elements;
    require(count > 0, "{} has no samples", name);
    require(rest == 0 || (drops && count > elements),
            "{} ends in the middle of a {}: {} pulses and {} samples follow {} whole frames of {} "
            "pulses{}",
            name, rest % pulse == 0 ? "frame" : "pulse", rest / pulse,
            rest % pulse / sizes[kChannel], count / elements, sizes[kPulse],
            count > elements ? "; --drop-incomplete leaves them out" : "");
  }

  std::array<int64_t, 4> sizes{1, 1, 1, 1}, strides{};
  int64_t elements = 0;
  int64_t frames = 0;  // Or 0 if that is not known.
  bool is_flat = false;
  bool is_interleaved = false;  // Whether the frames are not one after another in the file.
};

std::string csv_rows(std::span<const Target> targets) {
  std::string text;
  const auto cell = [](double value) {
    return std::isnan(value) ? "" : fmt::format("{:.7g}", value);
  };
  for (const Target& t : targets) {
    text += fmt::format("{},{},{},{:.3f},{:.3f},{},{},{},{},{:.2f}\n", t.frame, t.range_bin,
                        t.doppler_bin, t.fine_range_bin, t.fine_doppler_bin, cell(t.range),
                        cell(t.velocity), cell(t.angle), cell(t.power), t.snr);
  }
  return text;
}

// The highest power of each cell over the frames, with a ring round the first targets.
class RadarPicture {
 public:
  explicit RadarPicture(const signal::RadarChain& chain)
      : ranges_(chain.ranges()),
        velocities_(chain.velocities()),
        powers_(std::ssize(velocities_), std::ssize(ranges_)) {}

  void add(const std::byte* map, Precision precision) { powers_.hold_powers(map, precision); }
  void mark(const Target& target) {
    if (marks_.size() < 300)
      marks_.push_back({std::isnan(target.range) ? target.fine_range_bin : target.range,
                        std::isnan(target.velocity) ? target.fine_doppler_bin : target.velocity});
  }

  void write(const std::string& path, const std::string& title) const {
    const int64_t rows = std::ssize(velocities_);
    const int64_t lowest_bin = -(rows / 2);
    const auto axis = [](const std::vector<double>& places, io::Quantity known, const char* unknown,
                         int64_t first_bin) -> io::PowerPicture::Axis {
      const int64_t count = std::ssize(places);
      if (std::isnan(places[0]) || count == 1)
        return {{unknown}, 0, count, 1, static_cast<double>(first_bin), 1};
      const bool falls = places[1] < places[0];
      return {std::move(known),
              falls ? count - 1 : 0,
              count,
              falls ? -1 : 1,
              std::min(places.front(), places.back()),
              std::abs(places[1] - places[0])};
    };
    powers_.write_map(path, title, axis(ranges_, {"range", "m"}, "range bin", 0),
                      axis(velocities_, {"velocity away", "m/s"}, "Doppler bin", lowest_bin),
                      marks_);
  }

 private:
  std::vector<double> ranges_, velocities_;
  io::PowerPicture powers_;
  std::vector<std::array<double, 2>> marks_;
};

}  // namespace

void run_radar(const Settings& settings) {
  io::RadarSetup setup = setup_for(settings);
  const auto in = io::open_recording(settings.input, setup.reading);
  Settings s = with_checked_outputs(settings, in->name, false);
  if (s.output.empty() && s.plot.empty() && s.detections.empty()) s.detections = "/dev/stdout";
  const Framing framing(*in, setup);
  if (framing.is_flat && in->shape[0] != Recording::kUnknown)
    framing.require_whole(in->name, checked_product(in->shape), s.drops_incomplete);
  setup.radar.sample_rate = in->sample_rate;
  if (setup.radar.carrier == 0) setup.radar.carrier = in->centre_frequency;

  const Device device = device_for(s, *in);
  const int64_t rows = std::max(setup.map.doppler_size, framing.sizes[kPulse]);
  const int64_t size = std::max(setup.map.range_size, framing.sizes[kSample]);
  const int64_t columns = setup.map.waveform.empty() && !in->is_complex ? size / 2 + 1 : size;
  const int64_t in_bytes = checked_multiply(framing.elements, in->element_bytes());
  const int64_t map_bytes = rows * columns * real_bytes(in->precision);
  signal::Flow flow(device, framing.frames, in_bytes, map_bytes, s.options.threads);
  if (framing.is_interleaved) flow.take_all(framing.frames, s.options.threads);
  setup.map.precision = in->precision;
  setup.map.samples = {{framing.sizes.begin(), framing.sizes.end()},
                       in->is_complex,
                       {framing.strides.begin(), framing.strides.end()}};
  setup.map.samples.shape[kFrame] = flow.per_chunk;
  const signal::RadarChain chain(setup.map, setup.cfar, setup.radar, device, {flow.threads_each});
  ensure(chain.map_shape() == std::vector{flow.per_chunk, rows, columns},
         "a map has the expected shape");

  std::optional<io::NpyWriter> maps;
  std::optional<AtomicFile> table;
  std::optional<RadarPicture> picture;
  std::vector shape{rows, columns};
  if (framing.is_flat ? setup.pulses > 0 : framing.frames > 1 || in->shape.size() == 4)
    shape.insert(shape.begin(), framing.frames > 0 ? framing.frames : Recording::kUnknown);
  if (!s.output.empty()) maps.emplace(s.output, shape, false, in->precision, false, s.is_raw);
  if (!s.detections.empty())
    table.emplace(s.detections)
        .write(
            "frame,range_bin,doppler_bin,fine_range_bin,fine_doppler_bin,range_m,velocity_m_s,"
            "angle_deg,power,snr_db\n");
  if (!s.plot.empty()) picture.emplace(chain);

  std::optional<ProgressBar> bar(std::in_place, s.quiet, framing.frames * in_bytes);
  int64_t elements = 0;
  int64_t detections = 0;
  const auto read = [&](std::span<std::byte> into) {
    const int64_t got = in->read(into.data(), flow.per_chunk * framing.elements);
    elements += got;
    if (got < flow.per_chunk * framing.elements)
      framing.require_whole(in->name, elements, s.drops_incomplete);
    return got / framing.elements;
  };
  const int64_t frames =
      flow.run(read, [&](DevicePointer samples, DevicePointer map, const Stream& stream) {
        return [&, targets = chain.detect(samples, map, stream)](
                   int64_t first, std::span<const std::byte> powers) mutable {
          for (Target& target : targets) target.frame += first;
          detections += std::ssize(targets);
          if (maps) maps->write(powers);
          if (table) table->write(csv_rows(targets));
          for (size_t done = 0; picture && done < powers.size(); done += map_bytes)
            picture->add(&powers[done], in->precision);
          for (size_t i = 0; picture && i < targets.size(); ++i) picture->mark(targets[i]);
          bar->show((first + std::ssize(powers) / map_bytes) * in_bytes);
        };
      });
  bar.reset();
  const std::string summary =
      fmt::format("{} detection{} in {} frame{}", detections, detections == 1 ? "" : "s", frames,
                  frames == 1 ? "" : "s");
  if (picture)
    picture->write(
        s.plot,
        fmt::format("{}: {}", std::filesystem::path(in->name).filename().string().substr(0, 40),
                    summary));
  if (maps) maps->commit();
  if (table) table->commit();
  if (!s.quiet) fmt::print(stderr, "{}, on {}\n", summary, device.info().id);
}

}  // namespace undula::cli
