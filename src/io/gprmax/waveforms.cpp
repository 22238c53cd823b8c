#include "io/gprmax/waveforms.hpp"

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/input_file.hpp"

namespace undula::io::gprmax {

void Waveforms::define(const Command& command, const std::string& name, Function function) {
  command.require(all_.emplace(name, std::move(function)).second, "defines \"{}\" again", name);
}

const Waveforms::Function& Waveforms::named(const Command& command, std::size_t word) const {
  const auto found = all_.find(command.words.at(word));
  command.require(found != all_.end(), "has the waveform \"{}\", which nothing defines",
                  command.words[word]);
  return found->second;
}

// Most are a Gaussian, exp(-z (t - centre)^2), or a derivative of it.
void Waveforms::add(const Command& command) {
  enum Shape {
    gaussian,
    dot,
    prime,
    dot_norm,
    double_prime,
    dot_dot,
    dot_dot_norm,
    ricker,
    sine,
    continuous,
    impulse
  };
  command.require_words({4});
  const int shape = command.choice(
      0, {"gaussian", "gaussiandot", "gaussianprime", "gaussiandotnorm", "gaussiandoubleprime",
          "gaussiandotdot", "gaussiandotdotnorm", "ricker", "sine", "contsine", "impulse"});
  const double amplitude = command.number(1);
  const double f = command.number(2);
  command.require(f > 0, "needs a positive frequency");
  const double z = (shape < dot_dot ? 2 : 1) * std::pow(kPi * f, 2);
  const double centre = (shape < dot_dot ? 1 : std::sqrt(2)) / f;
  define(command, command.words[3], [=, step = step_](double time) {
    const double t = time - centre;
    const double bell = amplitude * std::exp(-z * t * t);
    const double wave = amplitude * std::sin(2 * kPi * f * time);
    switch (shape) {
      case gaussian: return bell;
      case dot:
      case prime: return -2 * z * t * bell;
      case dot_norm: return -std::sqrt(2 * z * std::numbers::e) * t * bell;
      case double_prime:
      case dot_dot: return 2 * z * (2 * z * t * t - 1) * bell;
      case dot_dot_norm: return (2 * z * t * t - 1) * bell;
      case ricker: return (1 - 2 * z * t * t) * bell;
      case sine: return time * f > 1 ? 0 : wave;
      case continuous: return std::min(1.0, time * f / 4) * wave;
      default: return time < 0.999 * step ? amplitude : 0;
    }
  });
}

void Waveforms::add_file(const Command& command) {
  command.require_words({1, 3});
  const bool has_options = command.words.size() == 3;
  if (has_options) command.choice(1, {"linear", "slinear"});
  const bool extrapolates = has_options && lower_case(command.words[2]) == "extrapolate";
  const double beyond = has_options && !extrapolates ? command.number(2) : 0;
  const std::filesystem::path path = command.folder / command.words[0];
  command.require(std::filesystem::is_regular_file(path), "finds no file {}", path.string());
  const auto rows = words_of(read_text(path, 256 << 20));
  command.require(rows.size() >= 3, "needs a row of names and two of numbers or more in {}",
                  path.string());
  std::vector<std::vector<double>> columns(rows[0].size());
  for (size_t i = 1; i < rows.size(); ++i) {
    const Command row{
        command.name, {}, rows[i], fmt::format("{}, row {}", path.string(), i + 1), {}};
    row.require_words({columns.size()});
    for (size_t k = 0; k < columns.size(); ++k) columns[k].push_back(row.number(k));
  }
  const bool has_times = lower_case(rows[0][0]) == "time";
  std::vector<double> times = columns[0];
  for (size_t i = 0; i < times.size() && !has_times; ++i) times[i] = static_cast<double>(i) * step_;
  command.require(std::ranges::adjacent_find(times, std::greater_equal()) == times.end(),
                  "has times that do not rise in {}", path.string());
  for (size_t k = has_times ? 1 : 0; k < columns.size(); ++k) {
    define(command, rows[0][k], [=, values = columns[k], slack = 1e-6 * step_](double time) {
      if (!extrapolates && (time < times.front() - slack || time > times.back() + slack))
        return beyond;
      const auto i = std::clamp<std::ptrdiff_t>(
          std::ranges::upper_bound(times, time) - times.begin(), 1, std::ssize(times) - 1);
      return std::lerp(values[i - 1], values[i], (time - times[i - 1]) / (times[i] - times[i - 1]));
    });
  }
}

IncidentWave incident_wave(const std::vector<double>& at_whole_steps,
                           const std::vector<double>& at_half_steps, double resistance) {
  constexpr size_t kFeed = 5;
  constexpr size_t kGrid = 10;
  constexpr size_t kTail = 400;  // Cells of growing loss stand for the rest of the line.
  const double courant = 1 / std::sqrt(3);
  std::vector<double> v(kGrid + kTail);
  std::vector<double> i(v.size());  // Times the resistance.
  const auto advance = [&](double& value, double place, double change) {
    const double loss = 0.05 * std::pow(std::max(0.0, place - 2 * kGrid) / kTail, 4);
    value = (value * (1 - loss) - courant * change) / (1 + loss);
  };
  IncidentWave wave;
  for (size_t n = 0; n < at_whole_steps.size(); ++n) {
    wave.voltage.push_back(v[kGrid]);
    wave.current.push_back(i[kGrid] / resistance);
    for (size_t k = 0; k + 1 < v.size(); ++k)
      advance(i[k], static_cast<double>(k) + 0.5, v[k + 1] - v[k]);
    i[kFeed - 1] += courant * at_half_steps[n];
    wave.shorted.push_back((i[kGrid - 1] + i[kGrid]) / resistance);
    const double second = v[1];
    for (size_t k = 1; k < v.size(); ++k) advance(v[k], static_cast<double>(k), i[k] - i[k - 1]);
    v[kFeed] += courant * at_whole_steps[n];
    v[0] = second + (courant - 1) / (courant + 1) * (v[1] - v[0]);  // Mur's absorbing end.
  }
  return wave;
}

}  // namespace undula::io::gprmax
