#include "channel/direct_sum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "channel/frequencies.hpp"
#include "channel/teams.hpp"
#include "core/error.hpp"
#include "core/jobs.hpp"
#include "runtime/buffers.hpp"

namespace undula::channel {
namespace {

double effort_of(int64_t rows, int64_t terms, int64_t points) {
  return static_cast<double>(rows) * static_cast<double>((terms + 8) * (points + 32)) / 4;
}

// The step from each entry to the next, if it is always the same and the first is zero.
template <size_t kUsed, size_t kAll>
std::optional<std::array<int64_t, kUsed>> strides_of(
    const std::vector<std::array<int64_t, kAll>>& table) {
  std::array<int64_t, kUsed> strides{};
  if (table.size() > 1) std::copy_n(table[1].begin(), kUsed, strides.begin());
  for (int64_t i = 0; i < std::ssize(table); ++i) {
    for (size_t k = 0; k < kUsed; ++k) {
      if (table[i][k] != i * strides[k]) return std::nullopt;
    }
  }
  return strides;
}

// Whether the input and the delays end where they would with no gaps.
bool is_packed(const DenseLinks& links, int64_t terms) {
  const int64_t count = std::ssize(links.records) * terms;
  return links.records.back()[0] + links.row_offsets.back()[0] + (terms - 1) * links.in_step + 1 ==
             count * std::ssize(links.row_offsets) &&
         links.records.back()[1] + (terms - 1) * links.delay_step + 1 == count;
}

}  // namespace

DirectSum::DirectSum(const runtime::Site& site, std::span<const double> frequencies,
                     bool is_adjoint, bool has_double_delays)
    : site_(site),
      has_double_delays_(has_double_delays),
      frequencies_(site.device, 16),
      links_(frequencies_),
      row_offsets_(frequencies_) {
  if (frequencies.empty()) {
    sweep_ = is_adjoint ? Sweep::adjoint : Sweep::even;
    return;
  }
  const std::vector<EvenRun> runs = even_runs(frequencies);
  if (runs.size() == 1 && !is_adjoint) {
    sweep_ = Sweep::even;
    start_ = split(runs[0].start, site.wide());
    spacing_ = split(runs[0].spacing, site.wide());
    return;
  }
  sweep_ = is_adjoint ? Sweep::adjoint : Sweep::any;
  const auto [low, high] = std::ranges::minmax(frequencies);
  const double middle = static_cast<float>(low / 2 + high / 2);
  start_ = {middle, 0};
  frequencies_ =
      real_buffer(site.device, site.precision, split(frequencies, site.precision, middle));
}

DirectSum::DirectSum(const runtime::Site& site, std::span<const double> frequencies,
                     DenseLinks links, bool is_adjoint, bool has_double_delays)
    : DirectSum(site, frequencies, is_adjoint, has_double_delays) {
  const int64_t rows = std::ssize(links.row_offsets);
  const int64_t points = is_adjoint ? links.paths : std::ssize(frequencies);
  terms_ = is_adjoint ? std::ssize(frequencies) : links.paths;
  if (links.records.empty() || rows == 0 || points == 0) return;
  points_ = points;
  in_step_ = links.in_step;
  delay_step_ = links.delay_step;
  Launch& launch =
      launches_.emplace_back(Launch{schedule_for(rows, terms_, points, std::ssize(links.records))});
  link_count_ = std::ssize(links.records);
  per_link_ = ceil_div(rows, launch.schedule.tile.rows) * ceil_div(points, launch.schedule.block);
  launch.items = checked_multiply(per_link_, std::ssize(links.records));
  launch.effort = effort_of(rows, terms_, points) * static_cast<double>(links.records.size());
  // A kernel of its own is worth compiling only for a large batch.
  if (launch.effort > 1e7 && !site.is_cpu()) {
    known_ = {rows,
              terms_,
              per_link_,
              strides_of<3>(links.records),
              strides_of<2>(links.row_offsets),
              !is_adjoint && is_packed(links, terms_)};
    constants_ = {{"terms", terms_},       {"points", points},    {"block", launch.schedule.block},
                  {"per_link", per_link_}, {"in_step", in_step_}, {"delay_step", delay_step_}};
    // It needs fewer registers, so more threads fit.
    runtime::TeamShape& shape = launch.schedule.shape;
    if (sweep_ == Sweep::even && site.precision == Precision::float32)
      shape.resident_groups = 640 / (shape.size * shape.teams);
  }
  links.row_offsets.resize(round_up(rows, launch.schedule.tile.rows));
  links_ = buffer_of(site.device, links.records);
  row_offsets_ = buffer_of(site.device, links.row_offsets);
  compile();
}

// Links with the same schedule share a launch, in which each item names its link.
DirectSum::DirectSum(const runtime::Site& site, std::span<const double> frequencies,
                     std::vector<LinkRecord> links, bool has_double_delays)
    : DirectSum(site, frequencies, false, has_double_delays) {
  is_ragged_ = true;
  std::map<Schedule, Launch> launches;
  for (std::uint32_t number = 0; number < links.size(); ++number) {
    LinkRecord& link = links[number];
    if (link.rows == 0 || link.points == 0) continue;
    const Schedule schedule = schedule_for(link.rows, link.terms, link.points, 1);
    Launch& launch = launches.try_emplace(schedule, Launch{schedule}).first->second;
    link.first_item = launch.items;
    launch.items += ceil_div(link.rows, schedule.tile.rows) * ceil_div(link.points, schedule.block);
    require(launch.items <= runtime::kCounts.high, "the links are too many for one call");
    launch.owners.resize(launch.items, number);
    launch.effort += effort_of(link.rows, link.terms, link.points);
  }
  for (auto& entry : launches) {
    Launch& launch = launches_.emplace_back(std::move(entry.second));
    launch.owners_on_device = buffer_of(site.device, std::exchange(launch.owners, {}));
  }
  links_ = buffer_of(site.device, links);
  compile();
}

DirectSum::Schedule DirectSum::schedule_for(int64_t rows, int64_t terms, int64_t points,
                                            int64_t links) const {
  Schedule schedule{response_tile(sweep_, rows, site_.is_cpu()), {}, 4096};
  if (site_.is_cpu()) return schedule;
  const int per_thread = schedule.tile.points * (sweep_ == Sweep::even ? 2 : 1);
  const DeviceInfo& device = site_.device.info();
  if (is_ragged_) {
    // The teams of a group meet at each chunk, so they must all have just one.
    const bool is_small = points <= 16 * per_thread && terms <= 32;
    schedule.shape = crew_for(is_small ? 8 : 32, 32, device).shape;
    schedule.block = int64_t{4} * schedule.shape.size * per_thread;
  } else {
    // Teams stage their terms once for many rounds, while enough are left to fill the device.
    const Crew crew = crew_for(ceil_div(points, per_thread), 256, device);
    const int64_t threads =
        links * ceil_div(rows, schedule.tile.rows) * crew.teams * crew.shape.size;
    const int64_t rounds =
        std::clamp<int64_t>(threads / (int64_t{2} * device.units * device.threads_per_unit), 1, 16);
    schedule.shape = crew.shape;
    schedule.block =
        std::min<int64_t>(points, round_up(ceil_div(points, ceil_div(crew.teams, rounds)), 8));
  }
  schedule.tile.chunk = chunk_for(terms, schedule.shape, site_);
  return schedule;
}

void DirectSum::compile() {
  run_jobs(
      launches_.size(),
      [&](size_t i) {
        const Schedule& schedule = launches_[i].schedule;
        launches_[i].function.emplace(site_,
                                      response_kernel(sweep_, schedule.tile, is_ragged_, known_),
                                      schedule.shape, constants_);
      },
      site_.is_cpu() ? 1 : available_cores());
}

void DirectSum::run(DevicePointer in, DevicePointer delays, DevicePointer out, void* stream) const {
  const auto wide = [&](double value) { return runtime::real_argument(site_.wide(), value); };
  // An empty array may have no address, which OpenCL would not take.
  if (in.memory == nullptr) in = links_.pointer();
  if (delays.memory == nullptr) delays = links_.pointer();
  for (const Launch& launch : launches_) {
    launch.function->launch(launch.items, launch.effort,
                            {out,
                             in,
                             delays,
                             delays,
                             links_.pointer(),
                             launch.owners_on_device.value_or(links_).pointer(),
                             row_offsets_.pointer(),
                             frequencies_.pointer(),
                             int64_t{has_double_delays_},
                             int64_t{is_ragged_},
                             link_count_,
                             terms_,
                             points_,
                             launch.schedule.block,
                             per_link_,
                             in_step_,
                             delay_step_,
                             wide(start_[0]),
                             wide(start_[1]),
                             wide(spacing_[0]),
                             wide(spacing_[1])},
                            stream);
  }
}

std::string DirectSum::describe() const {
  constexpr std::array kSweeps{"direct sum at even frequencies, in mirrored pairs",
                               "direct sum at listed frequencies", "adjoint sum"};
  std::string text = kSweeps.at(static_cast<size_t>(sweep_)) + std::string("\n");
  for (const Launch& launch : launches_) {
    const Schedule& schedule = launch.schedule;
    text += fmt::format("  {} items of up to {} rows x {} points, in teams of {}\n", launch.items,
                        schedule.tile.rows, schedule.block, launch.function->team_size());
  }
  return text;
}

}  // namespace undula::channel
