#include "io/gprmax/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "io/csv.hpp"
#include "io/input_file.hpp"

namespace undula::io::gprmax {
namespace {

constexpr size_t kMostCommands = 4'000'000;
constexpr int kMostFiles = 1000;

const std::set<std::string> kOnce{
    "domain",    "dx_dy_dz",        "time_window", "time_step_stability_factor",
    "title",     "messages",        "output_dir",  "num_threads",
    "pml_cells", "pml_formulation", "src_steps",   "rx_steps"};
const std::set<std::string> kRepeated{"include_file",
                                      "material",
                                      "add_dispersion_debye",
                                      "add_dispersion_lorentz",
                                      "add_dispersion_drude",
                                      "geometry_view",
                                      "edge",
                                      "plate",
                                      "triangle",
                                      "box",
                                      "sphere",
                                      "cylinder",
                                      "cylindrical_sector",
                                      "waveform",
                                      "excitation_file",
                                      "hertzian_dipole",
                                      "magnetic_dipole",
                                      "voltage_source",
                                      "transmission_line",
                                      "rx",
                                      "rx_array",
                                      "snapshot",
                                      "pml_cfs"};

constexpr const char* kExpand =
    "embedded Python is never run; have gprMax expand it with --write-processed, and run that file";
constexpr const char* kAsVoxels =
    "save the ground as an array, and give it to a TOML scene as an object of shape \"voxels\"";
const std::map<std::string, const char*> kRefused{
    {"python", kExpand},
    {"end_python", kExpand},
    {"soil_peplinski", kAsVoxels},
    {"fractal_box", kAsVoxels},
    {"add_surface_roughness", kAsVoxels},
    {"add_surface_water", kAsVoxels},
    {"add_grass", kAsVoxels},
    {"geometry_objects_read", kAsVoxels},
    {"geometry_objects_write", "leave it out, or use #geometry_view"}};

std::vector<std::string> split(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[i] == '\n' || text[i] == '\r' ? void(lines.emplace_back())
                                       : lines.back().push_back(text[i]);
  }
  return lines;
}

struct Reader {
  std::vector<Command> commands;
  std::set<std::string> seen;
  int files = 0;

  void read(const std::filesystem::path& path, const std::string& text, int depth) {
    for (int number = 0; const std::string& line : lines_of(text)) {
      ++number;
      if (!line.starts_with('#') || line.starts_with("##")) continue;
      const size_t colon = std::min(line.find(':'), line.size());
      const std::string rest = line.substr(std::min(colon + 1, line.size()));
      Command command{lower_case(line.substr(1, colon - 1)).substr(0, 60),
                      {},
                      split(rest),
                      fmt::format("{}:{}", path.string(), number),
                      path.parent_path()};
      command.name.erase(command.name.find_last_not_of(" \t") + 1);
      if (!command.words.empty())
        command.rest = rest.substr(rest.find(command.words[0]),
                                   rest.find_last_not_of(" \t") + 1 - rest.find(command.words[0]));
      const auto refused = kRefused.find(command.name);
      command.require(refused == kRefused.end(), "is not supported: {}",
                      refused == kRefused.end() ? "" : refused->second);
      command.require(
          colon < line.size() && (kOnce.contains(command.name) || kRepeated.contains(command.name)),
          "is no command of gprMax 3, as  #name: values;  a comment begins with ## or with no # at "
          "all");
      command.require(!kOnce.contains(command.name) || seen.insert(command.name).second,
                      "is given twice");
      command.require(commands.size() < kMostCommands, "is past the limit of {} commands",
                      kMostCommands);
      command.name == "include_file" ? include(command, depth)
                                     : commands.push_back(std::move(command));
    }
  }

  void include(const Command& command, int depth) {
    command.require(depth < 16 && ++files <= kMostFiles,
                    "goes more than 16 deep or past {} files; does a file include itself?",
                    kMostFiles);
    const std::filesystem::path path = command.folder / command.rest;
    command.require(std::filesystem::is_regular_file(path), "finds no file {}", path.string());
    read(path, read_text(path, 256 << 20), depth + 1);
  }
};

}  // namespace

void Command::require_words(std::initializer_list<std::size_t> counts) const {
  require(std::ranges::contains(counts, words.size()), "needs {} values, not {}",
          fmt::join(counts, " or "), words.size());
}

double Command::number(std::size_t i) const {
  require(i < words.size(), "has too few values");
  const std::string& word = words[i];
  double value = 0;
  const auto [end, error] =
      std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), word.data() + word.size(), value);
  require(error == std::errc() && *end == '\0' && std::isfinite(value),
          "has \"{}\" where a number belongs", word.substr(0, 40));
  return value;
}

bool Command::is_count(std::size_t i) const {
  return words.at(i).find_first_not_of("+0123456789") == std::string::npos;
}

std::int64_t Command::count(std::size_t i) const {
  const double value = number(i);
  require(is_count(i) && value <= 1e9, "has \"{}\" where a whole number from 0 to 10^9 belongs",
          words[i].substr(0, 40));
  return static_cast<std::int64_t>(value);
}

int Command::choice(std::size_t i, const std::vector<std::string>& choices) const {
  require(i < words.size(), "has too few values");
  const auto found = std::ranges::find(choices, lower_case(words[i]));
  require(found != choices.end(), "has \"{}\" where one of {} belongs", words[i].substr(0, 40),
          fmt::join(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

std::vector<Command> read_commands(const std::filesystem::path& path) {
  Reader reader;
  reader.read(path, read_text(path, 256 << 20), 0);
  for (const char* name : {"domain", "dx_dy_dz", "time_window"})
    require(reader.seen.contains(name), "{} has no #{} command", path.string(), name);
  return std::move(reader.commands);
}

std::vector<std::vector<std::string>> words_of(const std::string& text) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : lines_of(text)) {
    if (auto words = split(line); !words.empty()) rows.push_back(std::move(words));
  }
  return rows;
}

}  // namespace undula::io::gprmax
