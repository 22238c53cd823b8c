#include <algorithm>

#include "channel/delays.hpp"
#include "channel/direct_sum.hpp"
#include "channel/generated.hpp"
#include "channel/network_links.hpp"
#include "core/error.hpp"

namespace undula::channel {

class Network::State {
 public:
  State(const Scenario& scenario, const Device& device, int threads, const Share& share)
      : site(device, scenario.precision, threads, channel_response::vector_kernel),
        links(scenario, device, threads, share),
        plan(links.reception, device, {.threads = threads, .checks_delays = false}),
        delays(delay_buffer(device, links.delays)),
        effective(device, links.reception.shape[0] * real_bytes(site.precision)),
        slot_duration_(scenario.slot_duration),
        slot_bytes_(checked_product(links.reception.shape) * complex_bytes(site.precision)),
        gains_(scenario.taps ? own_gains(*scenario.taps) : Buffer(device, slot_bytes_)),
        stored_slots_(scenario.taps ? scenario.taps->shape[0] : 1) {}

  DevicePointer gains() {
    if (links.generator && made_ != slot) {
      made_ = -1;
      links.generator->generate(std::array{static_cast<double>(slot) * slot_duration_},
                                gains_.pointer(), nullptr);
      made_ = slot;
    }
    return gains_.pointer() + slot % stored_slots_ * slot_bytes_;
  }

  Dataset fetch(std::string path, std::vector<int64_t> shape, bool is_complex,
                DevicePointer from) const {
    const size_t count = checked_product(shape) * (is_complex ? 2 : 1);
    Dataset dataset{std::move(path), "1", std::move(shape), {}, is_complex};
    if (site.precision == Precision::float32) dataset.numbers = std::vector<float>();
    std::visit(
        [&](auto& numbers) {
          numbers.resize(count);
          if (count > 0)
            site.device.driver().download(std::as_writable_bytes(std::span(numbers)), from,
                                          nullptr);
        },
        dataset.numbers);
    return dataset;
  }

  struct Sounding {
    std::vector<double> frequencies;
    DirectSum sum;
    Buffer result;
  };

  const Sounding& sounding(const std::vector<double>& frequencies) {
    if (sounding_ && sounding_->frequencies == frequencies) return *sounding_;
    check_frequencies(frequencies);
    const Reception& reception = links.reception;
    const auto [users, sectors, receivers, transmitters, paths] = reception.shape;
    const int64_t pairs = receivers * transmitters;
    const int64_t points = std::ssize(frequencies);
    DenseLinks serving{{}, {}, paths};
    for (int64_t user = 0; user < users; ++user) {
      const int64_t link = user * sectors + reception.serving[user];
      serving.records.push_back({link * pairs * paths, reception.shares_delays ? 0 : link * paths,
                                 user * pairs * points, pairs});
    }
    for (int64_t pair = 0; pair < pairs; ++pair)
      serving.row_offsets.push_back({pair * paths, pair * points});
    return sounding_.emplace(Sounding{
        frequencies, DirectSum(site, frequencies, std::move(serving), false, true),
        Buffer(site.device,
               std::max<int64_t>(1, users * pairs * points) * complex_bytes(site.precision))});
  }

  runtime::Site site;
  NetworkLinks links;
  SinrPlan plan;
  Buffer delays, effective;
  std::optional<Buffer> sinr;
  int layers = 0;  // Of the last step.
  int64_t slot = 0;

 private:
  Buffer own_gains(const Taps& taps) const {
    const int64_t each = 2 * checked_product(std::span(taps.shape).subspan(2));
    const auto* const all = reinterpret_cast<const double*>(taps.gains.data());
    Buffer gains(site.device, taps.shape[0] * slot_bytes_);
    for (int64_t i = 0; i < taps.shape[0]; ++i) {
      upload_reals(site.device, gains.pointer() + i * slot_bytes_, site.precision,
                   {all + (i * taps.shape[1] + links.first_user) * each,
                    static_cast<size_t>(links.reception.shape[0] * each)});
    }
    return gains;
  }

  double slot_duration_;
  int64_t slot_bytes_;
  Buffer gains_;
  int64_t stored_slots_, made_ = -1;
  std::optional<Sounding> sounding_;
};

Network::Network(const Scenario& scenario, const Device& device, int threads, const Share& share)
    : state_(std::make_unique<State>(scenario, device, threads, share)) {}
Network::~Network() = default;
Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;

const Reception& Network::reception() const { return state_->links.reception; }
int64_t Network::first_user() const { return state_->links.first_user; }
const Results& Network::drop() const { return state_->links.drop; }
int64_t Network::slot() const { return state_->slot; }

void Network::seek(int64_t slot) {
  require(slot >= 0, "there is no slot {}", slot);
  state_->slot = slot;
}

std::vector<double> Network::step(const Schedule& schedule) {
  State& s = *state_;
  const int64_t users = reception().shape[0];
  const int64_t bytes = users * std::clamp(schedule.layers, 1, kMostLayers) *
                        std::ssize(reception().frequencies) * real_bytes(s.site.precision);
  s.layers = 0;
  if (!s.sinr || s.sinr->bytes() < bytes) s.sinr.emplace(s.site.device, bytes);
  s.plan.execute(s.gains(), s.delays.pointer(), schedule, s.sinr->pointer(), s.effective.pointer());
  s.layers = schedule.layers;
  ++s.slot;
  return download_reals(s.site.device, s.site.precision, s.effective.pointer(), users);
}

Dataset Network::sinr() const {
  require(state_->layers > 0, "there is no SINR before a step has been made");
  return state_->fetch("sinr",
                       {reception().shape[0], state_->layers, std::ssize(reception().frequencies)},
                       false, state_->sinr.value().pointer());
}

Dataset Network::serving_response(const std::vector<double>& frequencies) {
  const State::Sounding& sounding = state_->sounding(frequencies);
  sounding.sum.run(state_->gains(), state_->delays.pointer(), sounding.result.pointer(), nullptr);
  const auto& shape = reception().shape;
  return state_->fetch("response", {shape[0], shape[2], shape[3], std::ssize(frequencies)}, true,
                       sounding.result.pointer());
}

Dataset Network::gains() {
  return state_->fetch("gains", {reception().shape.begin(), reception().shape.end()}, true,
                       state_->gains());
}

Dataset Network::delays() const {
  const auto& shape = reception().shape;
  return {
      "delays",
      "s",
      reception().shares_delays ? std::vector{shape[4]} : std::vector{shape[0], shape[1], shape[4]},
      {},
      false,
      state_->links.delays};
}

}  // namespace undula::channel
