#include <fmt/format.h>

#include "commands.hpp"
#include "io/network_files.hpp"
#include "io/scenario_file.hpp"
#include "progress_line.hpp"

namespace undula::cli {

void run_channel(const Settings& settings) {
  std::error_code ignored;
  require(!std::filesystem::equivalent(settings.input, settings.output, ignored),
          "the output would replace the scenario, {}", settings.input);
  const channel::Scenario scenario = io::read_scenario(settings.input);
  std::optional<io::NetworkFiles> files;
  if (settings.ranks->rank == 0) files.emplace(settings.output);
  const Device device = settings.ranks->own_device(settings.device);
  ProgressLine line(settings.quiet);
  const Results results = channel::simulate(
      scenario, device, settings.options.threads,
      [&](std::int64_t slot) { line.show(fmt::format("slot {} of {}", slot + 1, scenario.slots)); },
      settings.ranks);
  line.clear();
  if (!files) return;
  const auto written = files->write(results);
  if (settings.quiet) return;
  const auto& links = results["links/coupling_loss"].shape;
  fmt::print("{} users, {} sectors and {} slots on {}\n{:<15}{:>8}{:>8}{:>8}\n", links[0], links[1],
             scenario.slots, device.info().id, "in dB", "5%", "50%", "95%");
  for (const auto& [name, path] : {std::pair{"coupling loss", "users/coupling_loss"},
                                   {"geometry", "users/geometry"},
                                   {"effective SINR", "effective_sinr"}})
    fmt::print("{:<15}{:>8.1f}\n", name,
               fmt::join(io::quantiles(results[path].real(), {0.05, 0.5, 0.95}), ""));
  for (const auto& file : written) fmt::print("wrote {}\n", file.string());
}

}  // namespace undula::cli
