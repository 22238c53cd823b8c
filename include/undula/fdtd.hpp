#pragma once

#include <filesystem>
#include <functional>
#include <undula/ranks.hpp>
#include <undula/results.hpp>
#include <undula/scene.hpp>

namespace undula::fdtd {

/// What a scene comes to.
struct Outline {
  std::array<std::int64_t, 3> cells{};
  Point smallest_cell{}, largest_cell{};
  double time_step = 0;
  std::int64_t steps = 0;  ///< The most of one run.
  bool ends_by_decay = false;
  int runs = 1;
  /// The least that the device needs, and with the second copy that makes a GPU fastest.
  std::int64_t least_bytes = 0, best_bytes = 0;
  double frequency = 0;             ///< Where the sources' spectra fall 20 dB below their peak.
  double cells_per_wavelength = 0;  ///< The fewest, at that frequency.
  std::vector<std::string> warnings{};
};

struct Progress {
  std::int64_t step = 0, steps = 0;
  int run = 0, runs = 1;
  double cell_steps_per_second = 0;
  double seconds_left = 0;  ///< By the fall of the energy, if that will end the run.
  double decay = 0;         ///< In dB.
};

struct Options {
  int threads = 0;                ///< The most CPU threads; 0 means one for each core.
  int steps_per_pass = 0;         ///< 0 leaves it to the tuner.
  bool measure = false;           ///< Whether to time schedules, which otherwise only long runs do.
  std::int64_t memory_bytes = 0;  ///< The most of the device's memory to use.
  /// Called a few times a second. If it returns false, the run saves a checkpoint and stops.
  std::function<bool(const Progress&)> progress{};
  /// A run goes on from this file if it exists, and saves itself there at intervals.
  std::filesystem::path checkpoint{};
  double checkpoint_seconds = 600;
  /// If given, each of these builds and steps a part of the mesh. All must see the checkpoint's
  /// folder, and only the first one's sink gets results.
  std::shared_ptr<Ranks> ranks{};
};

struct Report {
  Outline outline{};
  bool is_complete = true;  ///< False if `progress` stopped it.
  std::string schedule{};
  double building_seconds = 0, stepping_seconds = 0;
  double cell_steps = 0;
};

/// Checks a scene as `run` does, without stepping. The mesh and the slices go to `sink`.
UNDULA_API Outline outline(const Scene& scene, Sink& sink, const Options& options = {});

UNDULA_API Report run(const Scene& scene, Sink& sink, const Device& device = Device(),
                      const Options& options = {});

/// Removes the files of a checkpoint, once the results are safe.
UNDULA_API void remove_checkpoint(const std::filesystem::path& checkpoint);

}  // namespace undula::fdtd
