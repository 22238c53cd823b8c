#include "io/scene_file.hpp"

#include <cmath>

#include "io/input_file.hpp"
#include "io/scene_values.hpp"
#include "io/stl.hpp"

namespace undula::io {
namespace {

using namespace fdtd;

constexpr std::array kAxes{"x", "y", "z"};
constexpr std::int64_t kMostInteger = 1'000'000'000;
const std::string kBox = " from to center size";

class SceneReader : SceneValues {
 public:
  using SceneValues::SceneValues;

  Scene scene(const TomlValue& root) const {
    Scene scene{.mesh = mesh(root["mesh"]),
                .boundaries = boundaries(root["boundaries"]),
                .timing = timing(root["run"])};
    if (root["precision"])
      scene.precision = static_cast<Precision>(root["precision"].choice("float32 float64"));
    root["background"].read(scene.background);
    for (const auto& [name, table] : root["materials"].entries())
      scene.materials.push_back(material(name, table));
    for (const TomlValue& table : root["object"].items())
      scene.objects.push_back(labelled(object(table), table));
    for (const TomlValue& table : root["lumped"].items())
      scene.lumped.push_back(labelled(lumped(table), table));
    for (const TomlValue& table : root["source"].items())
      scene.sources.push_back(labelled(source(table), table));
    for (const TomlValue& table : root["port"].items())
      scene.ports.push_back(labelled(port(table), table));
    scene.port_frequencies = series(root["ports"].allow("frequencies")["frequencies"], "Hz");
    for (const TomlValue& table : root["monitor"].items())
      scene.monitors.push_back(labelled(monitor(table), table));
    return scene;
  }

 private:
  template <class Part>
  static Part labelled(Part part, const TomlValue& table) {
    table["name"].read(part.name);
    part.origin = table.origin();
    return part;
  }

  Mesh mesh(const TomlValue& table) const {
    table.require(static_cast<bool>(table), "is missing");
    table.allow("cell x y z frequency cells_per_wavelength grading conformal" + kBox);
    Mesh mesh{.origin = table.origin()};
    for (int a = 0; a < 3; ++a) mesh.lines[a] = series(table[kAxes[a]], "m");
    if (!table["x"] || !table["y"] || !table["z"]) mesh.domain = box(table);
    if (table["cell"]) mesh.cell = point(table["cell"]);
    table["frequency"].read(mesh.frequency, "Hz");
    table["cells_per_wavelength"].read(mesh.cells_per_wavelength);
    table["grading"].read(mesh.grading);
    table["conformal"].read(mesh.conformal);
    return mesh;
  }

  static Boundaries boundaries(const TomlValue& table) {
    table.allow("all x y z absorber_cells bloch_vector");
    Boundaries walls{.origin = table ? table.origin() : ""};
    for (int a = 0; a < 3; ++a) {
      const TomlValue own = table[kAxes[a]] ? table[kAxes[a]] : table["all"];
      const TomlValue cells = table["absorber_cells"].each_of(3)[a];
      for (const int side : {0, 1}) {
        if (own)
          walls.walls[a][side] =
              static_cast<Wall>(own.each_of(2)[side].choice("absorber pec pmc periodic"));
        if (cells)
          walls.absorber_cells[a][side] =
              static_cast<int>(cells.each_of(2)[side].integer(1, 10'000));
      }
    }
    if (table["bloch_vector"]) walls.bloch_vector = triple(table["bloch_vector"], "rad/m");
    return walls;
  }

  static Timing timing(const TomlValue& table) {
    table.allow("duration steps decay step courant energy_interval normalize");
    Timing timing{.origin = table ? table.origin() : ""};
    for (const auto& [key, target, unit] : {std::tuple{"duration", &timing.duration, "s"},
                                            {"step", &timing.step, "s"},
                                            {"decay", &timing.decay, "dB"},
                                            {"courant", &timing.courant, ""}}) {
      table[key].read(*target, unit);
      table[key].require(!table[key] || *target > 0, "should be positive");
    }
    if (table["steps"]) timing.steps = table["steps"].integer(1, 1000 * kMostInteger);
    if (table["energy_interval"])
      timing.energy_interval = table["energy_interval"].integer(1, kMostInteger);
    table["normalize"].read(timing.normalize);
    return timing;
  }

  Material material(const std::string& name, const TomlValue& table) const {
    table.allow(
        "permittivity permeability conductivity magnetic_conductivity loss_tangent thickness debye "
        "drude lorentz");
    Material material{.name = name, .origin = table.origin()};
    if (table["permittivity"]) material.permittivity = triple(table["permittivity"]);
    if (table["permeability"]) material.permeability = triple(table["permeability"]);
    if (table["conductivity"]) material.conductivity = triple(table["conductivity"], "S/m");
    if (table["magnetic_conductivity"])
      material.magnetic_conductivity = triple(table["magnetic_conductivity"], "ohm/m");
    table["loss_tangent"].read(material.loss_tangent);
    table["thickness"].read(material.thickness, "m", unit());
    const auto rate = [](const TomlValue& value) { return value.quantity("rad/s"); };
    for (const TomlValue& pole : table["debye"].items()) {
      pole.allow("delta time");
      material.poles.push_back(Pole::debye(pole["delta"].quantity(), pole["time"].quantity("s")));
    }
    for (const TomlValue& pole : table["drude"].items()) {
      pole.allow("plasma damping");
      material.poles.push_back(Pole::drude(rate(pole["plasma"]), rate(pole["damping"])));
    }
    for (const TomlValue& pole : table["lorentz"].items()) {
      pole.allow("delta resonance damping");
      material.poles.push_back(
          Pole::lorentz(pole["delta"].quantity(), rate(pole["resonance"]), rate(pole["damping"])));
    }
    return material;
  }

  Object object(const TomlValue& table) const {
    const std::string common = "shape name smooth material ";
    if (!table["shape"])
      table.allow(common + "radius axis corners points file scale offset materials" + kBox);
    Object object;
    switch (table["shape"].choice("box sphere cylinder polygon wire stl voxels")) {
      case 0: object.shape = box(table.allow(common + kBox)); break;
      case 1:
        object.shape =
            Sphere{point(table.allow(common + "center radius")["center"]), length(table["radius"])};
        break;
      case 2:
        object.shape = Cylinder{point(table.allow(common + "from to radius")["from"]),
                                point(table["to"]), length(table["radius"])};
        break;
      case 3: object.shape = prism(table.allow(common + "corners axis from to")); break;
      case 4: {
        Wire wire;
        for (const TomlValue& corner : table.allow(common + "points")["points"].items()) {
          corner.require(corner.is_list(), "should be a point, as [x, y, z]");
          wire.points.push_back(point(corner));
        }
        object = {wire, "pec"};
        break;
      }
      case 5: object.shape = surface(table.allow(common + "file scale offset")); break;
      default: object.shape = voxels(table.allow("shape name smooth file materials" + kBox));
    }
    if (table["material"] ||
        (object.material.empty() && !std::holds_alternative<Voxels>(object.shape)))
      object.material = table["material"].text();
    table["smooth"].read(object.smooth);
    return object;
  }

  Prism prism(const TomlValue& table) const {
    Prism prism{.axis = table["axis"] ? axis(table["axis"]) : 2, .low = length(table["from"])};
    prism.high = table["to"] ? length(table["to"]) : prism.low;
    for (const TomlValue& corner : table["corners"].items()) {
      corner.require(corner.is_list(), "should be a corner, as two numbers in a list");
      prism.corners.push_back({length(corner.each_of(2)[0]), length(corner.each_of(2)[1])});
    }
    return prism;
  }

  // STL has no units.
  Surface surface(const TomlValue& table) const {
    const std::filesystem::path file = path(table["file"]);
    Surface surface = blaming(table["file"], [&] { return read_stl(file); });
    const double scale = table["scale"] ? length(table["scale"]) : unit();
    table["scale"].require(scale > 0, "should be positive");
    const Point offset = table["offset"] ? point(table["offset"]) : Point{};
    for (auto& triangle : surface.triangles) {
      for (Point& corner : triangle) {
        for (int a = 0; a < 3; ++a) corner[a] = corner[a] * scale + offset[a];
      }
    }
    return surface;
  }

  Voxels voxels(const TomlValue& table) const {
    const Array values = array(table["file"], 3);
    Voxels voxels{box(table), {values.shape[2], values.shape[1], values.shape[0]}};
    for (const TomlValue& name : table["materials"].items())
      voxels.materials.push_back(name.text());
    const auto count = static_cast<size_t>(values.shape[0] * values.shape[1] * values.shape[2]);
    voxels.materials.empty() ? voxels.permittivities.reserve(count) : voxels.indices.reserve(count);
    values.for_each_real([&](double value) {
      if (voxels.materials.empty())
        return voxels.permittivities.push_back(static_cast<float>(value));
      if (!(std::abs(value) < kMostInteger &&
            value == voxels.indices.emplace_back(static_cast<std::int32_t>(value))))
        table["file"].refuse(
            fmt::format("holds {}, which is no place in the list of materials", value));
    });
    return voxels;
  }

  Lumped lumped(const TomlValue& table) const {
    table.allow("name axis resistance inductance capacitance series" + kBox);
    Lumped lumped{box(table), axis(table["axis"])};
    table["resistance"].read(lumped.resistance, "ohm");
    table["inductance"].read(lumped.inductance, "H");
    table["capacitance"].read(lumped.capacitance, "F");
    table["series"].read(lumped.series);
    return lumped;
  }

  Waveform waveform(const TomlValue& table) const {
    table.require(static_cast<bool>(table), "is missing");
    table.allow("shape frequency bandwidth delay samples file interval");
    Waveform waveform;
    if (table["samples"] || table["file"]) waveform.kind = Waveform::Kind::samples;
    if (table["shape"])
      waveform.kind =
          static_cast<Waveform::Kind>(table["shape"].choice("pulse gaussian ricker sine samples"));
    table["delay"].read(waveform.delay, "s");
    if (waveform.kind != Waveform::Kind::samples) {
      table.allow(waveform.kind == Waveform::Kind::pulse ? "shape frequency bandwidth delay"
                                                         : "shape frequency delay");
      waveform.frequency = table["frequency"].quantity("Hz");
      table["bandwidth"].read(waveform.bandwidth, "Hz");
      return waveform;
    }
    waveform.interval = table
                            .allow(table["file"] ? "shape delay interval file"
                                                 : "shape delay interval samples")["interval"]
                            .quantity("s");
    waveform.samples = series(table["samples"], "");
    if (table["file"])
      array(table["file"], 1).for_each_real([&](double sample) {
        waveform.samples.push_back(sample);
      });
    return waveform;
  }

  Source source(const TomlValue& table) const {
    const std::string common = "type name waveform amplitude run ";
    if (!table["type"])
      table.allow(common + "at direction magnetic axis resistance polarization" + kBox);
    const int type = table["type"].choice("dipole sheet current voltage plane_wave");
    table.allow(common + (type == 0   ? "at direction magnetic"
                          : type < 3  ? "direction magnetic" + kBox
                          : type == 3 ? "axis resistance" + kBox
                                      : "direction polarization" + kBox));
    Source source{.kind = {}, .waveform = waveform(table["waveform"]), .run = run_of(table)};
    double amplitude = 1;
    table["amplitude"].read(amplitude, type == 3 ? "V" : type == 4 ? "V/m" : "");
    const auto scaled = [&](const TomlValue& value) {
      Point along = vector(value);
      const double length = std::hypot(along[0], along[1], along[2]);
      value.require(length > 0 && std::isfinite(length), "has no direction");
      for (double& part : along) part *= amplitude / length;
      return along;
    };
    if (type == 4) {
      source.kind =
          PlaneWave{box(table), vector(table["direction"]), scaled(table["polarization"])};
    } else if (type == 3) {
      const auto [along, sign] = way(table["axis"]);
      Voltage voltage{box(table), along, sign * amplitude};
      table["resistance"].read(voltage.resistance, "ohm");
      source.kind = voltage;
    } else {
      Current current{type == 0 ? Box{point(table["at"]), point(table["at"])} : box(table),
                      scaled(table["direction"])};
      table["magnetic"].read(current.magnetic);
      source.kind = current;
    }
    return source;
  }

  static std::optional<int> run_of(const TomlValue& table) {
    return table["run"] ? std::optional(static_cast<int>(table["run"].integer(0, kMostInteger)))
                        : std::nullopt;
  }

  Port port(const TomlValue& table) const {
    const std::string common = "type name axis excited" + kBox;
    if (!table["type"]) table.allow(common + " impedance reference strip mode");
    Port port{static_cast<Port::Kind>(table["type"].choice("lumped microstrip coaxial waveguide"))};
    constexpr std::array kOwnKeys{" impedance", " impedance reference strip",
                                  " impedance reference", " reference mode"};
    port.box = box(table.allow(common + kOwnKeys.at(static_cast<size_t>(port.kind))));
    std::tie(port.axis, port.sign) = way(table["axis"]);
    if (table["strip"]) std::tie(port.strip_axis, port.strip_sign) = way(table["strip"]);
    table["mode"].require(!table["mode"] || table["mode"].is_list(),
                          "should be two numbers, as [1, 0] for TE10");
    for (int k = 0; k < 2 && table["mode"]; ++k)
      port.mode[k] = static_cast<int>(table["mode"].each_of(2)[k].integer(0, 1000));
    table["impedance"].read(port.impedance, "ohm");
    if (table["reference"]) port.reference = length(table["reference"]);
    table["excited"].read(port.excited);
    return port;
  }

  template <class Fields>
  Fields fields(const TomlValue& table) const {
    Fields monitor{box_if_any(table)};
    if (table["components"]) monitor.components.clear();
    for (const TomlValue& name : table["components"].items())
      monitor.components.push_back(name.choice("ex ey ez hx hy hz"));
    if (table["stride"])
      monitor.stride = static_cast<int>(table["stride"].integer(1, kMostInteger));
    return monitor;
  }

  Monitor monitor(const TomlValue& table) const {
    const std::string common = "type name run ";
    if (!table["type"])
      table.allow(common +
                  "at staggered components stride times interval frequencies theta phi over_ground "
                  "axis position" +
                  kBox);
    Monitor monitor{.name = {}, .kind = {}, .run = run_of(table)};
    const auto frequencies = [&] { return series(table["frequencies"], "Hz"); };
    switch (table["type"].choice("probe snapshot spectrum flux far_field slice")) {
      case 0:
        table["staggered"].read(
            monitor.kind.emplace<Probe>(Probe{point(table.allow(common + "at staggered")["at"])})
                .staggered);
        break;
      case 1: {
        auto& own = monitor.kind.emplace<Snapshots>(
            fields<Snapshots>(table.allow(common + "components stride times interval" + kBox)));
        own.times = series(table["times"], "s");
        table["interval"].read(own.interval, "s");
        break;
      }
      case 2: {
        auto& own = monitor.kind.emplace<Spectra>(
            fields<Spectra>(table.allow(common + "components stride frequencies" + kBox)));
        own.frequencies = frequencies();
        break;
      }
      case 3:
        monitor.kind = Flux{box(table.allow(common + "frequencies" + kBox)), frequencies()};
        break;
      case 4: {
        FarField far{box_if_any(table.allow(common + "frequencies theta phi over_ground" + kBox)),
                     frequencies(), series(table["theta"], "deg"), series(table["phi"], "deg")};
        table["over_ground"].read(far.over_ground);
        monitor.kind = far;
        break;
      }
      default:
        monitor.kind =
            Slice{axis(table.allow("type name axis position")["axis"]), length(table["position"])};
    }
    return monitor;
  }
};

}  // namespace

Scene parse_scene(std::string_view text, const TomlSource& source) {
  const TomlValue root = TomlValue::parse(text, source.file);
  root.allow(
      "unit precision background mesh boundaries run materials object lumped source ports port "
      "monitor");
  return SceneReader(root, source).scene(root);
}

Scene read_scene(const std::filesystem::path& path) {
  return parse_scene(read_text(path, 64 << 20), {path.string(), path.parent_path()});
}

}  // namespace undula::io
