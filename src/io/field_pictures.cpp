#include "io/field_pictures.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/units.hpp"
#include "io/plot.hpp"

namespace undula::io {
namespace {

// Which of so many frequencies get pictures.
std::vector<std::int64_t> some_of(std::int64_t count) {
  const std::int64_t shown = std::min<std::int64_t>(count, 8);
  std::vector<std::int64_t> chosen(shown);
  for (std::int64_t i = 1; i < shown; ++i) chosen[i] = i * (count - 1) / (shown - 1);
  return chosen;
}

// The real part.
double number_at(const Dataset& dataset, std::int64_t i) {
  return std::visit(
      [&](const auto& numbers) -> double { return numbers[dataset.is_complex ? 2 * i : i]; },
      dataset.numbers);
}

}  // namespace

FieldPictures::FieldPictures(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail(ErrorKind::io, "cannot write to {}: {}", folder_.string(), error.message());
}

std::filesystem::path FieldPictures::file(std::string name) const {
  std::ranges::replace(name, '/', '-');
  return folder_ / (name + ".png");
}

void FieldPictures::show(const Dataset& dataset) {
  const std::string group = dataset.path.substr(0, dataset.path.rfind('/'));
  const std::string name = dataset.path.substr(group.size() + 1);
  const bool is_coordinate = dataset.axes.size() == 1 && dataset.axes[0].empty();
  if (is_coordinate || name == "permittivity") {
    kept_.datasets[dataset.path] = dataset;
  } else if (name == "directivity" || name == "cross_section") {
    show_pattern(dataset, group, name);
  } else if (dataset.shape.size() >= 3 && dataset.axes.back().ends_with("/x") &&
             name != "conductivity") {
    show_fields(dataset, group, name);
  } else if (dataset.shape.size() == 1) {
    const Dataset& along = kept_[dataset.axes[0]];
    Curve curve{"", along.real(), {}};
    for (std::int64_t i = 0; i < dataset.shape[0]; ++i) curve.y.push_back(number_at(dataset, i));
    write_plot(file(dataset.path), LinePlot{group,
                                            {along.unit == "s" ? "time" : "frequency", along.unit},
                                            {name, dataset.unit},
                                            {curve}});
  }
}

void FieldPictures::show_fields(const Dataset& dataset, const std::string& group,
                                const std::string& name) {
  const bool is_slice = dataset.shape.size() == 3;
  const auto size = [&](int a) { return dataset.shape[dataset.shape.size() - 1 - a]; };
  const std::array<std::int64_t, 3> strides{1, size(0), size(0) * size(1)};
  std::array order{0, 1, 2};
  std::stable_partition(order.begin(), order.end(), [&](int a) { return size(a) > 1; });
  const auto axis = [&](int k) { return std::string(1, "xyz"[order[k]]); };
  const auto places = [&](int k) { return kept_[group + "/" + axis(k)].real(); };
  const std::int64_t middle = size(order[2]) / 2;
  const auto plane = [&](const Dataset& from, std::int64_t frame) {
    std::vector<double> values;
    const std::int64_t first = frame * strides[2] * size(2) + middle * strides[order[2]];
    for (std::int64_t j = 0; j < size(order[1]); ++j) {
      for (std::int64_t i = 0; i < size(order[0]); ++i)
        values.push_back(number_at(from, first + j * strides[order[1]] + i * strides[order[0]]));
    }
    return values;
  };
  const Dataset& shown = is_slice ? kept_[group + "/permittivity"] : dataset;
  for (const std::int64_t frame : some_of(is_slice ? 1 : dataset.shape[0])) {
    std::string title =
        fmt::format("{} at {} = {}", group, axis(2), with_unit(places(2)[middle], "m"));
    if (!is_slice)
      title +=
          ", " + with_unit(number_at(kept_[dataset.axes[0]], frame), kept_[dataset.axes[0]].unit);
    const Quantity value{is_slice             ? "permittivity"
                         : dataset.is_complex ? "Re " + name
                                              : name,
                         shown.unit};
    const auto path = file(
        is_slice ? group : fmt::format("{}-{:04}", dataset.path, frame + frames_[dataset.path]));
    if (size(order[1]) == 1) {
      write_plot(path,
                 LinePlot{title, {axis(0), "m"}, value, {{"", places(0), plane(shown, frame)}}});
    } else {
      write_plot(path, MapPlot{title,
                               {axis(0), "m"},
                               {axis(1), "m"},
                               value,
                               places(0),
                               places(1),
                               plane(shown, frame),
                               is_slice ? plane(dataset, 0) : std::vector<double>(),
                               !is_slice});
    }
  }
  ++frames_[dataset.path];
}

// Cuts at the azimuths nearest to 0 and 90 degrees; or, for one direction, all frequencies.
void FieldPictures::show_pattern(const Dataset& dataset, const std::string& group,
                                 const std::string& name) const {
  const std::vector<double> frequencies = kept_[dataset.axes[0]].real();
  const std::vector<double> theta = kept_[dataset.axes[1]].real();
  const std::vector<double> phi = kept_[dataset.axes[2]].real();
  const auto level = [&](size_t f, size_t t, size_t p) {
    return 10 * std::log10(number_at(
                    dataset, static_cast<std::int64_t>((f * theta.size() + t) * phi.size() + p)));
  };
  const Quantity value{name, name == "directivity" ? "dBi" : "dBsm"};
  const auto curve = [](const std::string& label, const std::vector<double>& along,
                        const auto& at) {
    Curve own{label, along, {}};
    for (size_t i = 0; i < along.size(); ++i) own.y.push_back(at(i));
    return own;
  };
  if (theta.size() * phi.size() == 1)
    return write_plot(file(dataset.path),
                      LinePlot{group,
                               {"frequency", "Hz"},
                               value,
                               {curve("", frequencies, [&](size_t f) { return level(f, 0, 0); })},
                               60});
  for (const std::int64_t f : some_of(std::ssize(frequencies))) {
    LinePlot plot{group + ", " + with_unit(frequencies[f], "Hz"),
                  {theta.size() > 1 ? "theta" : "phi", "deg"},
                  value,
                  {},
                  40};
    if (theta.size() == 1)
      plot.curves.push_back(curve("", phi, [&](size_t p) { return level(f, 0, p); }));
    for (const double wanted : {0, 90}) {
      const size_t p = std::ranges::min_element(
                           phi, {}, [&](double angle) { return std::abs(angle - wanted); }) -
                       phi.begin();
      if (theta.size() > 1)
        plot.curves.push_back(curve(fmt::format("phi = {:g}", phi[p]), theta,
                                    [&](size_t t) { return level(f, t, p); }));
    }
    write_plot(file(fmt::format("{}-{:04}", dataset.path, f)), plot);
  }
}

}  // namespace undula::io
