#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <undula/channel.hpp>

#include "channel/delay_check.hpp"
#include "channel/delays.hpp"
#include "channel/generated.hpp"
#include "channel/math/kernels.hpp"
#include "channel/teams.hpp"
#include "core/error.hpp"

namespace undula::channel {
namespace {

using runtime::Extent;

void check_each(std::span<const double> values, int64_t users, const char* name) {
  require(values.size() == 1 || std::ssize(values) == users, "{} has {} entries for {} users", name,
          values.size(), users);
  for (const double value : values)
    require(std::isnormal(value) && value > 0, "{} must be positive, not {}", name, value);
}

double for_user(std::span<const double> values, int64_t user) {
  return values[values.size() == 1 ? 0 : user];
}

Reception checked(Reception reception) {
  const auto [users, sectors, receivers, transmitters, paths] = reception.shape;
  check_frequencies(reception.frequencies);
  require(!reception.frequencies.empty(), "there are no frequencies");
  require(std::ranges::min(reception.shape) > 0 && std::ranges::max(reception.shape) < 1 << 24 &&
              users * sectors <= runtime::kCounts.high,
          "gains cannot have the shape ({})", fmt::join(reception.shape, ", "));
  require(receivers <= kMostReceivers, "a user has {} receive antennas, and the limit is {}",
          receivers, kMostReceivers);
  require(std::ssize(reception.serving) == users, "serving has {} entries for {} users",
          reception.serving.size(), users);
  for (int64_t user = 0; user < users; ++user) {
    require(0 <= reception.serving[user] && reception.serving[user] < sectors,
            "serving[{}] is {}, and there are {} sectors", user, reception.serving[user], sectors);
  }
  check_each(reception.noise, users, "noise");
  return reception;
}

}  // namespace

class SinrPlan::State {
 public:
  State(const Reception& given, const Device& device, const Options& options)
      : site(device, given.precision, options.threads, channel_sinr::vector_kernel),
        reception_(checked(given)),
        users_(given.shape[0]),
        sectors_(given.shape[1]),
        points_(std::ssize(given.frequencies)),
        runs_(even_runs(given.frequencies)),
        eesm_(site, eesm_kernel(), {128, 1}),
        turnstile_(device.driver().create_turnstile()) {
    const int64_t count = (given.shares_delays ? 1 : users_ * sectors_) * given.shape[4];
    gains = Extent::dense("the gains", site.precision, true, checked_product(given.shape));
    delays = Extent::dense("the delays", given.delay_precision, false, count);
    effective = Extent::dense("the effective SINR", site.precision, false, users_);
    if (options.checks_delays)
      check_.emplace(site, std::vector<std::array<int64_t, 2>>{{0, count}}, 1,
                     delays.real_bytes == 8);
  }

  Extent sinr(const Schedule& schedule) const {
    require(1 <= schedule.layers && schedule.layers <= kMostLayers,
            "there must be from 1 to {} layers, not {}", kMostLayers, schedule.layers);
    return Extent::dense("the SINR", site.precision, false, users_ * schedule.layers * points_);
  }

  void run(DevicePointer taps, DevicePointer late, const Schedule& schedule, DevicePointer each,
           DevicePointer pooled, void* stream) {
    const Extent sinrs = sinr(schedule);
    for (const auto& [out, written] : {std::pair{sinrs, each}, {effective, pooled}}) {
      check_pointer(site.device, out, written);
      for (const auto& [in, read] : {std::pair{gains, taps}, {delays, late}}) {
        check_pointer(site.device, in, read);
        check_apart(site.device, out, written, in, read);
      }
    }
    const int64_t width =
        schedule.subband_size == 0 ? points_ : std::min(points_, schedule.subband_size);
    require(width > 0, "a subband cannot have {} frequencies", width);
    const int64_t subbands = ceil_div(points_, width);
    check(schedule, subbands);
    const std::lock_guard lock(mutex_);
    const Division& division = division_for(width, schedule.layers);
    const std::vector<StretchRecord> stretches = allocated(division, schedule, subbands);
    const std::array<DevicePointer, 4> tables = send(schedule, stretches, stream);
    const auto work = [&] {
      const auto [users, sectors, receivers, transmitters, paths] = reception_.shape;
      const int64_t layers = schedule.layers;
      const double effort = static_cast<double>(stretches.size() * division.longest) *
                            static_cast<double>(sectors * paths * layers);
      site.device.driver().clear(each, sinrs.bytes(), stream);
      division.function.launch(
          std::ssize(stretches), effort,
          {each, taps, late, late, tables[0], tables[1], division.spacings.pointer(), tables[2],
           int64_t{delays.real_bytes == 8}, sectors, receivers, transmitters, layers, paths,
           points_, subbands, reception_.shares_delays ? 0 : paths,
           int64_t{!schedule.own_precoders.empty()}},
          stream);
      eesm_.launch(users, static_cast<double>(sinrs.bytes()),
                   {pooled, each, tables[3], layers * points_}, stream);
      turnstile_->release(stream);
    };
    check_ ? check_->around(late, stream, work) : work();
  }

  runtime::Site site;
  Extent gains, delays, effective;

 private:
  // The band, cut where a subband or an even run ends and where a team can take no more.
  struct Division {
    runtime::TeamFunction function;
    std::vector<StretchRecord> pieces;
    Buffer spacings;
    int64_t longest;
  };

  const Division& division_for(int64_t width, int layers) {
    const std::pair key{width, layers > 1};
    if (const auto found = divisions_.find(key); found != divisions_.end()) return found->second;
    if (divisions_.size() >= 16) divisions_.clear();
    const int64_t usual = std::min(width, ceil_div(points_, std::ssize(runs_)));
    const SinrTile tile = sinr_tile(static_cast<int>(reception_.shape[2]), layers,
                                    usual <= (site.is_cpu() ? 32 : 16));
    // PoCL would take minutes to compile the barriers in these loops.
    const runtime::TeamShape shape =
        !site.device.info().is_gpu
            ? runtime::TeamShape{1, 1}
            : crew_for(ceil_div(usual, int64_t{2} * tile.points), 64, site.device.info()).shape;
    runtime::TeamFunction function(
        site, sinr_kernel(tile, chunk_for(reception_.shape[4], shape, site)), shape);
    const int64_t longest = int64_t{2} * tile.points * function.team_size();
    std::vector<StretchRecord> pieces;
    std::vector<double> spacings;
    for (const EvenRun& run : runs_) {
      for (int64_t first = run.first; first < run.first + run.count; first += pieces.back().count) {
        const int64_t end =
            std::min({run.first + run.count, (first / width + 1) * width, first + longest});
        const auto word = [](int64_t number) { return static_cast<std::uint32_t>(number); };
        pieces.push_back({0, 0, word(first / width), word(first), word(end - first),
                          word(std::ssize(pieces)), 0, 0});
        for (const long double value :
             {run.start + (first - run.first) * run.spacing, run.spacing}) {
          for (const double part : split(value, site.wide())) spacings.push_back(part);
        }
      }
    }
    Division made{std::move(function), std::move(pieces),
                  real_buffer(site.device, site.wide(), spacings), longest};
    return divisions_.emplace(key, std::move(made)).first->second;
  }

  void check(const Schedule& schedule, int64_t subbands) const {
    const int64_t transmitters = reception_.shape[3];
    const auto check_precoders = [&](const auto& precoders, const char* name, int64_t count,
                                     const char* owners) {
      require(std::ssize(precoders) == count * subbands * transmitters * schedule.layers &&
                  count * subbands < 1 << 29,
              "{} has {} entries, not {} {} x {} subbands x {} antennas x {} layers", name,
              precoders.size(), count, owners, subbands, transmitters, schedule.layers);
      for (const std::complex<double> weight : precoders)
        require(std::isfinite(std::norm(weight)), "{} holds a NaN or an infinity", name);
    };
    check_precoders(schedule.precoders, "precoders", sectors_, "sectors");
    if (!schedule.own_precoders.empty())
      check_precoders(schedule.own_precoders, "own_precoders", users_, "users");
    require(schedule.allocation.empty() ||
                std::ssize(schedule.allocation) == users_ * subbands * schedule.layers,
            "allocation has {} entries, not {} users x {} subbands x {} layers",
            schedule.allocation.size(), users_, subbands, schedule.layers);
    check_each(schedule.beta, users_, "beta");
  }

  // Only what is sent, and meant for a user, is worked out.
  std::vector<StretchRecord> allocated(const Division& division, const Schedule& schedule,
                                       int64_t subbands) const {
    const bool has_own = !schedule.own_precoders.empty();
    const auto& precoders = has_own ? schedule.own_precoders : schedule.precoders;
    const size_t size = reception_.shape[3] * schedule.layers;
    std::vector<std::uint32_t> sent(precoders.size() / size);
    for (size_t i = 0; i < precoders.size(); ++i) {
      if (precoders[i] != 0.0) sent[i / size] |= 1U << i % schedule.layers;
    }
    std::vector<StretchRecord> stretches;
    for (std::uint32_t user = 0; user < users_; ++user) {
      for (StretchRecord stretch : division.pieces) {
        stretch.user = user;
        stretch.serving = static_cast<std::uint32_t>(reception_.serving[user]);
        stretch.layers = sent[(has_own ? user : stretch.serving) * subbands + stretch.subband];
        for (int layer = 0; layer < schedule.layers && !schedule.allocation.empty(); ++layer) {
          if (schedule.allocation[(user * subbands + stretch.subband) * schedule.layers + layer] ==
              0)
            stretch.layers &= ~(1U << layer);
        }
        if (stretch.layers != 0) stretches.push_back(stretch);
      }
    }
    return stretches;
  }

  // The precoders, the stretches, each user's scale and its beta, in one copy.
  std::array<DevicePointer, 4> send(const Schedule& schedule,
                                    const std::vector<StretchRecord>& stretches, void* stream) {
    std::vector<std::byte> bytes;
    const auto append = [&](const auto& value) {
      const auto own = std::as_bytes(std::span(&value, 1));
      bytes.append_range(own);
    };
    const auto append_real = [&](double value) {
      site.precision == Precision::float32 ? append(static_cast<float>(value)) : append(value);
    };
    std::array<int64_t, 4> starts{};
    for (const auto* precoders : {&schedule.precoders, &schedule.own_precoders}) {
      for (const std::complex<double> weight : *precoders) {
        append_real(weight.real());
        append_real(weight.imag());
      }
    }
    starts[1] = std::ssize(bytes);
    for (const StretchRecord& stretch : stretches) append(stretch);
    starts[2] = std::ssize(bytes);
    for (int64_t user = 0; user < users_; ++user)
      append_real(1 / std::sqrt(for_user(reception_.noise, user)));
    starts[3] = std::ssize(bytes);
    for (int64_t user = 0; user < users_; ++user) append_real(for_user(schedule.beta, user));
    turnstile_->acquire(stream);
    if (!tables_ || tables_->bytes() < std::ssize(bytes)) {
      site.device.driver().synchronize(stream);
      tables_.emplace(site.device, 2 * std::ssize(bytes));
    }
    tables_->upload(bytes, Stream::borrow(stream));
    const DevicePointer first = tables_->pointer();
    return {first, first + starts[1], first + starts[2], first + starts[3]};
  }

  Reception reception_;
  int64_t users_, sectors_, points_;
  std::vector<EvenRun> runs_;
  runtime::TeamFunction eesm_;
  std::optional<DelayCheck> check_;
  std::mutex mutex_;
  std::unique_ptr<runtime::Turnstile> turnstile_;
  std::map<std::pair<int64_t, bool>, Division> divisions_;
  std::optional<Buffer> tables_;
};

SinrPlan::SinrPlan(const Reception& reception, const Device& device, const Options& options)
    : state_(std::make_shared<State>(reception, device, options)) {}

void SinrPlan::execute(DevicePointer gains, DevicePointer delays, const Schedule& schedule,
                       DevicePointer sinr, DevicePointer effective, const Stream& stream) const {
  state_->run(gains, delays, schedule, sinr, effective, stream.native());
}

void SinrPlan::execute(HostInput gains, HostInput delays, const Schedule& schedule, HostOutput sinr,
                       HostOutput effective) const {
  runtime::Visit visit(device());
  state_->run(visit.input(state_->gains, gains),
              visiting_delays(visit, device(), state_->delays, delays), schedule,
              visit.output(state_->sinr(schedule), sinr),
              visit.output(state_->effective, effective), nullptr);
  visit.finish();
}

const Device& SinrPlan::device() const { return state_->site.device; }

}  // namespace undula::channel
