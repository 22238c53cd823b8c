#pragma once

#include "channel/math/kernels.hpp"
#include "runtime/team_function.hpp"

namespace undula::channel {

// Links that are alike but for where they lie.
struct DenseLinks {
  std::vector<std::array<std::int64_t, 4>> records;      // The start of a LinkRecord.
  std::vector<std::array<std::int64_t, 2>> row_offsets;  // In the input and in the output.
  std::int64_t paths = 0, in_step = 1, delay_step = 1;
};

// Responses by their defining sum.
class DirectSum {
 public:
  DirectSum(const runtime::Site& site, std::span<const double> frequencies, DenseLinks links,
            bool is_adjoint, bool has_double_delays);
  // This sets each one's `first_item`.
  DirectSum(const runtime::Site& site, std::span<const double> frequencies,
            std::vector<LinkRecord> links, bool has_double_delays);

  void run(DevicePointer in, DevicePointer delays, DevicePointer out, void* stream) const;
  std::string describe() const;

 private:
  struct Schedule {
    Tile tile;
    runtime::TeamShape shape;
    std::int64_t block;  // The points of an item.

    auto operator<=>(const Schedule&) const = default;
  };
  struct Launch {
    Schedule schedule;
    std::vector<std::uint32_t> owners{};
    std::int64_t items = 0;
    double effort = 0;
    std::optional<runtime::TeamFunction> function{};
    std::optional<Buffer> owners_on_device{};
  };

  DirectSum(const runtime::Site& site, std::span<const double> frequencies, bool is_adjoint,
            bool has_double_delays);
  Schedule schedule_for(std::int64_t rows, std::int64_t terms, std::int64_t points,
                        std::int64_t links) const;
  void compile();

  runtime::Site site_;
  Sweep sweep_ = Sweep::any;
  bool is_ragged_ = false, has_double_delays_;
  std::array<double, 2> start_{}, spacing_{};
  Buffer frequencies_, links_, row_offsets_;
  std::optional<KnownLinks> known_;
  runtime::KnownArguments constants_;
  std::int64_t link_count_ = 0, terms_ = 0, points_ = 1, per_link_ = 1, in_step_ = 1,
               delay_step_ = 1;
  std::vector<Launch> launches_;
};

}  // namespace undula::channel
