#pragma once

#include <optional>

#include "channel/math/tap_sum.hpp"

// The kernels of radio links. The lists hold those that the build makes for the CPU. Offsets count
// complex numbers, or delays.
namespace undula::channel {

using runtime::TeamKernel;

inline constexpr int kVectorChunk = 128;

// response.cpp

enum class Sweep {
  even,     // Over evenly spaced frequencies.
  any,      // Over a table of them.
  adjoint,  // Over the delays, with the frequencies as terms.
};

// Rows that share their delays. A dense batch has only the first four, and the others as arguments.
struct LinkRecord {
  std::int64_t in, delays, out, rows;
  std::int64_t terms, first_point, points, first_item;
};

// What a GPU's kernel may take for granted of a dense batch.
struct KnownLinks {
  std::int64_t rows, terms, per_link;
  std::optional<std::array<std::int64_t, 3>> link_strides;  // Of the input, delays and output.
  std::optional<std::array<std::int64_t, 2>> row_strides;
  bool is_packed;  // Whether the input and the delays have no gaps.
};

// The tile for so many rows, which a GPU may give another chunk.
Tile response_tile(Sweep sweep, std::int64_t rows, bool is_vector);
// An item is a tile of a link's rows, at a block of its points.
TeamKernel response_kernel(Sweep sweep, const Tile& tile, std::optional<bool> is_ragged,
                           const std::optional<KnownLinks>& known = {});
TeamKernel nonfinite_kernel();
// An item is a part of one run of a set of runs. The second divides by the set's root mean square.
TeamKernel norms_kernel();
TeamKernel normalize_kernel();
std::vector<TeamKernel> response_kernels();

// sinr.cpp

inline constexpr int kMostReceivers = 8;
inline constexpr int kMostLayers = 32;
// The least that an allocated layer is given, which tells it from the others.
inline constexpr double kLeastSinr = 1e-30;

// Frequencies of one user that share their precoders, and are evenly spaced.
struct StretchRecord {
  std::uint32_t user, layers, subband, first, count, spacing, serving, unused;
};

struct SinrTile {
  int receivers, layers, points;

  auto operator<=>(const SinrTile&) const = default;
};
SinrTile sinr_tile(int receivers, int layers, bool is_narrow);
TeamKernel sinr_kernel(const SinrTile& tile, int chunk);
TeamKernel eesm_kernel();
std::vector<TeamKernel> sinr_kernels();

// fading.cpp and rays.cpp

inline constexpr int kGainsPerItem = 256;
TeamKernel scatter_kernel();
TeamKernel mix_kernel();
TeamKernel specular_kernel();

inline constexpr int kRays = 20;  // Of a cluster. A specular ray follows them.
inline constexpr int kShuffles = 256;

// One end of a link. Its velocity is in wavelengths a second.
struct EndRecord {
  std::array<std::array<double, 3>, 3> axes;
  std::array<double, 3> velocity;
  double azimuth_spread, zenith_spread;  // Of a cluster, in turns.
  double is_directional;
};
struct RayLinkRecord {
  EndRecord receiver, transmitter;
  double amplitude, cross_mean, cross_deviation;  // The last two of log(1 / sqrt(XPR)).
  double specular_turns;
};
// The rows of a link's table of paths.
enum PathRow {
  kArrivalAzimuth,
  kArrivalZenith,
  kDepartureAzimuth,
  kDepartureZenith,
  kAmplitude,
  kSpecular,
  kRayCount,
  kPathRows
};
// Whole clusters, and the three parts of one that is split, have so many rays.
inline constexpr std::array kRayCounts{20, 10, 6, 4};

struct AntennaRecord {
  double y, z, cos_slant, sin_slant;  // In wavelengths.
};

struct RayTile {
  int receivers, transmitters;
};
RayTile ray_tile(std::int64_t receivers, std::int64_t transmitters);
TeamKernel rays_kernel(const RayTile& tile);
std::vector<TeamKernel> fading_kernels();

}  // namespace undula::channel
