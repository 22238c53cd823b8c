#pragma once

#include "fdtd/archive.hpp"
#include "fdtd/batch.hpp"
#include "fdtd/output.hpp"
#include "fdtd/requests.hpp"
#include "fdtd/scattering.hpp"

namespace undula::fdtd {

// What is read from the fields between passes: running transforms, ports' meters and snapshots.
class Recorder {
 public:
  Recorder(const Batch& batch, const Requests& requests, const Kernels& kernels,
           int64_t longest_stretch);

  // The first step after this one at which it wants the fields.
  int64_t next_after(int64_t step) const;
  // For a stretch of steps: before it, after any pass, and at its end.
  void begin(int64_t step, int64_t steps);
  void visit(const State& state, int64_t step, Sink& sink);
  void end();

  // Adds to `ports` for each run.
  void finish(const State& state, int64_t steps, Sink& sink, std::vector<PortSpectra>& ports);
  void keep(Archive& archive);

 private:
  struct Transform {
    const Request* request;
    int run;
    std::vector<int64_t> starts;  // For each tap and part.
  };
  struct Film {
    const Request* request;
    int run;
    Taps taps;
  };
  struct Reading {
    std::vector<double> weights;  // Of this rank's points.
    int64_t start;
    size_t series;
    Complex factor;
  };

  bool is_first() const { return model_.slab.ranks.rank == 0; }
  // Arrays of a tap's points, whole on rank 0 and empty on the others.
  std::vector<double> collected(const Tap& tap, DevicePointer from, int64_t arrays,
                                int64_t width) const;
  void shoot(const Film& film, const State& state, int64_t step, Sink& sink) const;
  std::vector<Complex> normalizers(int run, int64_t steps,
                                   std::span<const double> frequencies) const;
  std::vector<Complex> spectra(const Transform& transform, size_t tap,
                               std::span<const Complex> factors) const;
  PortSpectra port_spectra(int run, int64_t steps, std::span<const double> frequencies) const;
  void write(const Transform& transform, int64_t steps, Sink& sink) const;

  const Batch& batch_;
  const Model& model_;
  const Kernels& kernels_;
  int64_t period_;
  int bytes_;

  Taps sums_, meters_;
  std::vector<Transform> transforms_;
  std::vector<std::pair<double, Field>> phasors_;
  std::vector<Reading> readings_;
  std::vector<std::vector<Complex>> series_;  // For each run, port and meter.
  std::vector<Film> films_;
  int64_t samples_ = 0;  // In this stretch.
  std::optional<Buffer> sum_buffer_, phasor_buffer_, meter_buffer_, film_buffer_;
};

}  // namespace undula::fdtd
