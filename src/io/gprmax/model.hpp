#pragma once

#include <set>

#include "io/gprmax/geometry.hpp"
#include "io/gprmax/waveforms.hpp"

namespace undula::io::gprmax {

// A gprMax model as a scene, with what its output needs besides. Each trace is a run.
struct Model {
  struct Emitter {
    std::string type;
    Index3 at;
    int axis;
    bool moves;
    double resistance = 0;
    IncidentWave wave{};  // Of a transmission line.
  };
  struct Receiver {
    std::string name;
    Index3 at;
    std::vector<std::string> outputs;
  };
  // A part of the domain, every `strides` cells.
  struct View {
    Cells box;
    Index3 strides;
    std::string file;
    bool is_fine = false;
  };

  Model(const std::filesystem::path& path, int count);

  Index3 moved(Index3 at, const Index3& steps, int trace) const;
  // The name of the probe of one cell in one trace.
  static std::string probe(const Index3& at, int trace) {
    return fmt::format("{} {} {} {}", trace, at[0], at[1], at[2]);
  }

  int traces;
  std::vector<Command> commands;
  Geometry geometry;
  fdtd::Scene scene;
  std::string title;
  std::int64_t iterations = 0;
  Index3 source_steps{}, receiver_steps{};
  std::vector<Emitter> emitters;
  std::vector<Receiver> receivers;
  std::vector<View> views, snapshots;  // Snapshot i is the monitor named i.
  std::vector<std::string> warnings;

 private:
  const Command* find(const std::string& name) const;
  void for_each(std::initializer_list<std::string_view> names,
                const std::function<void(const Command&)>& visit) const;
  void set_time();
  void set_absorbers();
  void check_place(const Command& command, const Index3& at, const Index3& steps);
  Point in_scene(const Index3& at) const;
  void add_source(const Command& command, const Waveforms& waveforms);
  void add_line_load(const Emitter& line);
  void add_receivers(const Command& command);
  void watch(const Index3& at, int trace, bool with_currents);
  View view(const Command& command, std::size_t file) const;
  void add_snapshot(const Command& command);

  std::set<std::string> probes_;
};

}  // namespace undula::io::gprmax
