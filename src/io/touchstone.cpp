#include "io/touchstone.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/atomic_file.hpp"
#include "io/plot.hpp"

namespace undula::io {
namespace {

struct Scattering {
  explicit Scattering(const Results& results)
      : frequencies(results["ports/frequency"].real()),
        values(results["ports/s"].complex()),
        references(results["ports/reference_impedance"].complex()),
        ports(results["ports/port"].shape[0]) {
    for (const double number : results["ports/excited"].real())
      excited.push_back(static_cast<size_t>(number) - 1);
  }

  std::complex<double> at(size_t f, size_t port, size_t column) const {
    return values[(f * ports + port) * excited.size() + column];
  }

  std::vector<double> frequencies;
  std::vector<std::complex<double>> values, references;
  size_t ports;
  std::vector<size_t> excited;
};

// Version 1 has one reference for all ports, and version 2 one for each. A waveguide's changes with
// frequency, which neither has a place for: it is given as 1 ohm, since S is normalised to it.
std::string touchstone(const Scattering& s) {
  const size_t count = s.excited.size();
  std::vector<double> references;
  std::string text = "! S-parameters from Undula\n";
  for (const size_t port : s.excited) {
    const std::complex<double> first = s.references[port];
    const bool is_fixed =
        first.imag() == 0 && first == s.references[s.references.size() - s.ports + port];
    references.push_back(is_fixed ? first.real() : 1);
    if (!is_fixed)
      text += fmt::format("! Port {} is normalised to the impedance of its own mode\n",
                          references.size());
  }
  const bool is_plain = std::ranges::count(references, references[0]) == std::ssize(references);
  text += fmt::format("{}# Hz S RI R {}\n", is_plain ? "" : "[Version] 2.0\n", references[0]);
  std::map<double, size_t> rising;
  for (size_t f = 0; f < s.frequencies.size(); ++f) rising.emplace(s.frequencies[f], f);
  if (!is_plain) {
    text += fmt::format(
        "[Number of Ports] {}\n{}[Number of Frequencies] {}\n[Reference] {}\n[Network Data]\n",
        count, count == 2 ? "[Two-Port Data Order] 21_12\n" : "", rising.size(),
        fmt::join(references, " "));
  }
  for (const auto& [frequency, f] : rising) {
    text += fmt::format("{}", frequency);
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < count; ++j) {
        // Two ports go by columns on one line. More go by rows, at most four to a line.
        const std::complex<double> value =
            count == 2 ? s.at(f, s.excited[j], i) : s.at(f, s.excited[i], j);
        text += fmt::format("{} {:.9g} {:.9g}", count > 2 && j % 4 == 0 && i + j > 0 ? "\n" : "",
                            value.real(), value.imag());
      }
    }
    text += '\n';
  }
  return is_plain ? text : text + "[End]\n";
}

}  // namespace

std::vector<std::filesystem::path> write_scattering(const std::filesystem::path& stem,
                                                    const Results& results) {
  constexpr size_t kMostCurves = 16;
  const Scattering s(results);
  LinePlot plot{stem.filename().string(), {"frequency", "Hz"}, {"magnitude", "dB"}, {}, 60};
  for (size_t column = 0; column < s.excited.size(); ++column) {
    for (size_t port = 0; port < s.ports && plot.curves.size() < kMostCurves; ++port) {
      Curve& curve = plot.curves.emplace_back(
          Curve{fmt::format("S{}{}{}", port + 1, s.ports > 9 ? "," : "", s.excited[column] + 1),
                s.frequencies,
                {}});
      for (size_t f = 0; f < s.frequencies.size(); ++f)
        curve.y.push_back(20 * std::log10(std::abs(s.at(f, port, column))));
    }
  }
  std::vector<std::filesystem::path> files{fmt::format("{}.s{}p", stem.string(), s.excited.size()),
                                           stem.string() + ".png"};
  write_file(files[0], {touchstone(s)});
  write_plot(files[1], plot);
  return files;
}

}  // namespace undula::io
