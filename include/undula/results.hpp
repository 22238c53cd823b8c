#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <string>
#include <undula/error.hpp>
#include <variant>
#include <vector>

namespace undula {

/// A named, row-major array of results.
struct UNDULA_API Dataset {
  std::string path;  ///< Such as "probes/feed/ez".
  std::string unit{};
  std::vector<std::int64_t> shape{};  ///< Empty for one number.
  std::vector<std::string> axes{};    ///< For each axis, the path of its coordinates, or "".
  bool is_complex = false;            ///< If so, real and imaginary parts alternate.
  std::variant<std::vector<double>, std::vector<float>> numbers{};

  /// Copies of the numbers. The first is for real data alone.
  std::vector<double> real() const;
  std::vector<std::complex<double>> complex() const;
};

/// Takes results as they come.
class UNDULA_API Sink {
 public:
  virtual ~Sink() = default;
  /// If the path has come before, this continues that dataset along its first axis, where it
  /// began with a length of 1.
  virtual void put(Dataset dataset) = 0;
};

/// Keeps results in memory.
class UNDULA_API Results final : public Sink {
 public:
  void put(Dataset dataset) override;
  /// Throws, with the paths that there are, if this is not one of them.
  const Dataset& operator[](const std::string& path) const;

  std::map<std::string, Dataset> datasets;
};

}  // namespace undula
