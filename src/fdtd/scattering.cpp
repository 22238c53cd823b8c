#include "fdtd/scattering.hpp"

#include <Eigen/LU>
#include <numeric>

namespace undula::fdtd {
namespace {

constexpr int kPlanes = PortOnGrid::kPlanes;
constexpr int kMiddle = 1;  // The plane that waves are read at.

std::vector<size_t> excited_ports(const Model& model) {
  std::vector<size_t> excited;
  for (size_t p = 0; p < model.ports.size(); ++p) {
    if (model.ports[p].port.excited) excited.push_back(p);
  }
  return excited;
}

struct Guide {
  Complex impedance, propagation;
  Complex admittance;  // Per length.
};

// The telegrapher's equations,  dV = -Z I dz  and  dI = -Y V dz,  fitted to all runs at once, so
// that no node of a standing wave can spoil them.
Guide line_of(const PortOnGrid& port, size_t p, const std::vector<PortSpectra>& runs, size_t f) {
  std::array<Complex, 2> products{};
  std::array<double, 2> squares{};
  const auto& z = port.planes;
  for (const PortSpectra& run : runs) {
    const auto voltage = [&](int k) { return run[p][k][f]; };
    const auto current = [&](int k) { return run[p][kPlanes + k][f]; };
    for (int k = 0; k + 1 < kPlanes; ++k) {
      products[0] -= std::conj(current(k)) * (voltage(k + 1) - voltage(k)) / (z[k + 1] - z[k]);
      squares[0] += std::norm(current(k));
      if (k == 0) continue;
      products[1] -=
          std::conj(voltage(k)) * (current(k) - current(k - 1)) * 2.0 / (z[k + 1] - z[k - 1]);
      squares[1] += std::norm(voltage(k));
    }
  }
  if (products[0] == 0.0 || products[1] == 0.0) return {port.port.impedance, 0, 0};
  const Complex series = products[0] / squares[0];
  const Complex shunt = products[1] / squares[1];
  Complex root = std::sqrt(series * shunt);
  if (root.real() + root.imag() < 0) root = -root;
  const double cell = z[kMiddle + 1] - z[kMiddle];
  return {series / root, 2.0 * std::asinh(root * cell / 2.0) / cell, shunt};
}

// The voltage and the current at the reference plane.
std::array<Complex, 2> at_reference(const PortOnGrid& port, const Guide& line,
                                    const std::vector<std::vector<Complex>>& meters, size_t f) {
  if (port.port.kind == Port::Kind::lumped) return {meters[0][f], meters[1][f]};
  const double half = (port.planes[kMiddle + 1] - port.planes[kMiddle]) / 2;
  const Complex voltage = meters[kMiddle][f];
  const Complex current = (meters[kPlanes + kMiddle][f] + line.admittance * half * voltage) /
                          std::cosh(line.propagation * half);
  const Complex turn = line.propagation * (port.reference - port.planes[kMiddle]);
  return {voltage * std::cosh(turn) - line.impedance * current * std::sinh(turn),
          current * std::cosh(turn) - voltage / line.impedance * std::sinh(turn)};
}

// Row by row.
void append(std::vector<Complex>& all, const Eigen::MatrixXcd& matrix) {
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) all.push_back(matrix(i, j));
  }
}

std::vector<double> numbered(const std::vector<size_t>& ports) {
  std::vector<double> numbers;
  numbers.reserve(ports.size());
  for (const size_t p : ports) numbers.push_back(static_cast<double>(p + 1));
  return numbers;
}

}  // namespace

std::vector<double> accepted_power(const Model& model, int run, const PortSpectra& spectra) {
  const auto& meters = spectra[excited_ports(model).at(run)];
  const bool is_lumped = meters.size() == 2;
  std::vector<double> power;
  for (size_t f = 0; f < meters[0].size(); ++f)
    power.push_back((meters[is_lumped ? 0 : kMiddle][f] *
                     std::conj(meters[is_lumped ? 1 : kPlanes + kMiddle][f]))
                        .real() /
                    2);
  return power;
}

void write_ports(const Model& model, const std::vector<PortSpectra>& runs, Sink& sink) {
  const std::vector<double>& frequencies = model.scene.port_frequencies;
  const std::vector<size_t> excited = excited_ports(model);
  const auto ports = std::ssize(model.ports);
  const auto columns = std::ssize(excited);
  std::map<std::string, std::vector<Complex>> results;
  for (size_t f = 0; f < frequencies.size(); ++f) {
    Eigen::MatrixXcd voltage(ports, std::ssize(runs));
    Eigen::MatrixXcd current = voltage;
    Eigen::MatrixXcd in = voltage;
    Eigen::MatrixXcd out = voltage;
    for (int64_t p = 0; p < ports; ++p) {
      const PortOnGrid& port = model.ports[p];
      const Guide line = port.port.kind == Port::Kind::lumped ? Guide{port.port.impedance, 0, 0}
                                                              : line_of(port, p, runs, f);
      const Complex reference =
          port.port.kind == Port::Kind::waveguide ? line.impedance : port.port.impedance;
      for (int64_t run = 0; run < std::ssize(runs); ++run) {
        const auto [v, i] = at_reference(port, line, runs[run][p], f);
        voltage(p, run) = v;
        current(p, run) = i;
        in(p, run) = (v + reference * i) / (2.0 * std::sqrt(reference));
        out(p, run) = (v - reference * i) / (2.0 * std::sqrt(reference));
      }
      results["line_impedance"].push_back(line.impedance);
      results["propagation"].push_back(line.propagation);
      results["reference_impedance"].push_back(reference);
    }
    append(results["voltage"], voltage);
    append(results["current"], current);
    // With every port excited, what the others' loads reflect drops out.
    Eigen::MatrixXcd s = out.leftCols(columns);
    for (int64_t j = 0; j < columns; ++j) {
      const auto own = static_cast<int64_t>(excited[j]);
      s.col(j) /= in(own, j);
      results["input_impedance"].push_back(voltage(own, j) / current(own, j));
    }
    if (columns == ports) {
      s = out.leftCols(columns).lazyProduct(in.leftCols(columns).inverse().eval());
      append(results["z"],
             voltage.leftCols(columns).lazyProduct(current.leftCols(columns).inverse().eval()));
    }
    append(results["s"], s);
  }
  Output output(sink, "ports");
  output.coordinates("frequency", "Hz", frequencies);
  std::vector<size_t> all(std::max(model.ports.size(), runs.size()));
  std::ranges::iota(all, 0);
  output.coordinates("port", "", numbered({all.begin(), all.begin() + ports}));
  output.coordinates("run", "", numbered({all.begin(), all.begin() + std::ssize(runs)}));
  const std::string per = model.scene.timing.normalize ? "" : "/Hz";
  output.put("voltage", "V" + per, {"frequency", "port", "run"}, results["voltage"]);
  output.put("current", "A" + per, {"frequency", "port", "run"}, results["current"]);
  for (const char* name : {"line_impedance", "reference_impedance"})
    output.put(name, "ohm", {"frequency", "port"}, results[name]);
  output.put("propagation", "1/m", {"frequency", "port"}, results["propagation"]);
  if (excited.empty()) return;
  output.coordinates("excited", "", numbered(excited));
  output.put("s", "", {"frequency", "port", "excited"}, results["s"]);
  output.put("input_impedance", "ohm", {"frequency", "excited"}, results["input_impedance"]);
  if (columns == ports) output.put("z", "ohm", {"frequency", "port", "excited"}, results["z"]);
}

}  // namespace undula::fdtd
