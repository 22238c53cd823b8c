// Gives bytes to the reader that UNDULA_FUZZ_FORMAT names. It may refuse them as bad input, and
// must do nothing worse. Without libFuzzer, the arguments are folders of inputs.
#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <undula/undula.hpp>

#include "../../compat/fftw/wisdom.hpp"
#include "core/atomic_file.hpp"
#include "io/cases.hpp"
#include "io/gprmax/files.hpp"
#include "io/input_file.hpp"
#include "io/npy.hpp"
#include "io/radar_file.hpp"
#include "io/result_files.hpp"
#include "io/scenario_file.hpp"
#include "io/scene_file.hpp"
#include "io/stl.hpp"

namespace undula::test {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() {
    fs::create_directory(path);
    write_file(path / "input.sigmf-data", {std::string(960, '\1')});
    setenv("UNDULA_CACHE_DIR", path.c_str(), 1);
  }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path = fs::temp_directory_path() / fmt::format("undula-fuzz-{}", getpid());
};

// A short scene runs to its end, and a long one for its first stretch.
void simulate(const fdtd::Scene& scene, Sink& sink) {
  fdtd::run(scene, sink, Device("cpu"),
            {.threads = 1, .memory_bytes = 4 << 20, .progress = [](const fdtd::Progress& now) {
               return now.steps <= 48 && now.runs <= 2;
             }});
}

void read_scenario(const fs::path& path) {
  channel::Scenario scenario = io::read_scenario(path);
  scenario.slots = std::min<std::int64_t>(scenario.slots, 1);
  scenario.layout.rings = std::min(scenario.layout.rings, 0);
  scenario.layout.users_per_sector = std::min<std::int64_t>(scenario.layout.users_per_sector, 2);
  scenario.subcarriers = std::min<std::int64_t>(scenario.subcarriers, 40);
  channel::simulate(scenario, Device("cpu"), 1);
}

// The text is wisdom, and its first line may also be a plan's choices.
void read_wisdom(const fs::path& path) {
  std::ifstream file(path);
  compat::fftw::Wisdom& wisdom = compat::fftw::Wisdom::of(Precision::float32);
  wisdom.import([&] { return file.get(); });
  wisdom.forget();
  std::string choices;
  std::getline(std::ifstream(path), choices);
  std::vector<std::complex<float>> data(6 * 2 * 17 * 31);
  std::vector<std::complex<float>> spectrum(data.size());
  fft::Plan({{6, 2 * 17 * 31}}, Device("cpu"), {.threads = 1, .choices = choices})
      .execute(data, spectrum);
}

void read_recording(const fs::path& path) { io::open_recording(path)->read_all(); }

struct Format {
  std::string ending;
  std::function<void(const fs::path&)> read;
};

const std::map<std::string, Format> kFormats{{"scene",
                                              {".toml",
                                               [](const fs::path& path) {
                                                 io::ResultFiles files("", "");
                                                 simulate(io::read_scene(path), files);
                                               }}},
                                             {"gprmax",
                                              {".in",
                                               [](const fs::path& path) {
                                                 const io::gprmax::Model model(path, 2);
                                                 io::gprmax::Files files(
                                                     model, path.parent_path() / "out.h5", "");
                                                 simulate(model.scene, files);
                                               }}},
                                             {"scenario", {".toml", read_scenario}},
                                             {"radar", {".toml", io::read_radar_setup}},
                                             {"npy", {".npy", read_recording}},
                                             {"sigmf", {".sigmf-meta", read_recording}},
                                             {"columns", {".csv", read_recording}},
                                             {"cases", {".csv", io::read_cases}},
                                             {"stl", {".stl", io::read_stl}},
                                             {"wisdom", {".txt", read_wisdom}}};

bool is_accepted(std::string_view bytes) {
  static const Folder folder;
  const char* const name = std::getenv("UNDULA_FUZZ_FORMAT");
  const Format& format = kFormats.at(name != nullptr ? name : "scene");
  const fs::path path = folder.path / ("input" + format.ending);
  write_file(path, {bytes}, Durability::rebuildable);
  try {
    format.read(path);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_input) throw;
    return false;
  }
}

}  // namespace
}  // namespace undula::test

#ifdef UNDULA_FUZZ
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  undula::test::is_accepted({bytes, count});
  return 0;
}
#else
// Those inputs whose names begin with "bad" must be refused, and the others accepted.
int main(int count, char** arguments) try {
  int wrong = 0;
  for (const char* folder : std::span(arguments + 1, count - 1)) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      fmt::print(stderr, "{}\n", entry.path().string());
      if (undula::test::is_accepted(undula::io::read_bytes(entry, 1 << 20)) ==
          entry.path().filename().string().starts_with("bad"))
        fmt::print(stderr, "is wrong number {}\n", ++wrong);
    }
  }
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
#endif
