#pragma once

#include <span>
#include <undula/results.hpp>

#include "fdtd/model.hpp"

namespace undula::fdtd {

using Complex = std::complex<double>;

inline constexpr std::array<const char*, 6> kComponentNames{"ex", "ey", "ez", "hx", "hy", "hz"};
inline const char* unit_of(int component) { return component < 3 ? "V/m" : "A/m"; }

// Writes datasets into one group, and remembers the lengths of its coordinates.
class Output {
 public:
  using Axes = std::initializer_list<std::string>;

  Output(Sink& sink, std::string group, Precision precision = Precision::float64)
      : sink_(sink), group_(std::move(group)), precision_(precision) {}
  // Results of one run have a group of their own if there are more.
  Output(Sink& sink, const Model& model, int run, const std::string& group,
         Precision precision = Precision::float64)
      : Output(sink,
               model.runs() > 1 ? fmt::format("runs/{}/{}", model.run_names[run], group) : group,
               precision) {}

  void coordinates(const std::string& name, const std::string& unit, std::vector<double> values);
  // Coordinates that were written before.
  void declare(const std::string& name, size_t length) {
    lengths_[name] = static_cast<int64_t>(length);
  }

  void put(const std::string& name, const std::string& unit, Axes axes,
           std::span<const double> values, bool is_complex = false) const;
  void put(const std::string& name, const std::string& unit, Axes axes,
           std::span<const Complex> values) const {
    put(name, unit, axes, {reinterpret_cast<const double*>(values.data()), 2 * values.size()},
        true);
  }

 private:
  Sink& sink_;
  std::string group_;
  Precision precision_;
  std::map<std::string, int64_t> lengths_;
};

}  // namespace undula::fdtd
