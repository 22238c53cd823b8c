#include "benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>

#include "core/atomic_file.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"
#include "io/csv.hpp"
#include "runtime/cpu/threads.hpp"
#include "tune/floor.hpp"
#include "tune/timing.hpp"

namespace undula::cli {
namespace {

constexpr tune::Patience kPatience{2e-3, 11};

struct Result {
  double floor, ours;
  std::vector<double> peers;  // NaN where one declined.
};

// The start and the end of an output, as doubles.
std::vector<double> sample_of(const Device& device, DevicePointer out, const io::Case& one) {
  const int64_t bytes = std::min<int64_t>(one.output_bytes(), 1 << 20);
  const auto ends = [&]<class T>(std::vector<T> numbers) {
    const auto raw = std::as_writable_bytes(std::span(numbers));
    device.driver().download(raw.first(bytes), out, nullptr);
    device.driver().download(raw.last(bytes), out + (one.output_bytes() - bytes), nullptr);
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  return one.precision == Precision::float32 ? ends(std::vector<float>(bytes / 2))
                                             : ends(std::vector<double>(bytes / 4));
}

double relative_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    difference += (a[i] - b[i]) * (a[i] - b[i]);
    size += b[i] * b[i];
  }
  return std::sqrt(difference / size);
}

// Peers differ on spectra that no real signal has, so c2r gets one that a real signal has.
void fill_input(io::Case one, const Device& device, const Buffer& in, const Buffer& spare) {
  tune::fill_with_random(device, one.kind == "c2r" ? spare : in);
  if (one.kind != "c2r") return;
  one.kind = "r2c";
  fft::Plan(one.transform(), device).execute(spare.pointer(), in.pointer());
  synchronize(device);
}

Result time_case(const io::Case& one, const fft::Plan& plan, const std::vector<Peer>& peers,
                 int threads) {
  const Device& device = plan.device();
  const int64_t room = std::max(one.input_bytes(), one.output_bytes());
  const Buffer in(device, room);
  const Buffer out(device, room);
  const Buffer their_in = one.kind == "c2r" && !peers.empty() ? Buffer(device, room) : in;
  const Buffer spectrum(device, one.kind == "conv" ? room / one.batch : 0);
  const fft::Extras extras{.spectrum = one.kind == "conv" ? spectrum.pointer() : DevicePointer()};
  std::vector<runtime::Work> entrants{[&](void* stream) {
    plan.execute(in.pointer(), out.pointer(), Stream::borrow(stream), extras);
  }};
  std::vector<runtime::Work> theirs(peers.size());
  for (size_t i = 0; i < peers.size(); ++i)
    theirs[i] = peers[i].plan(one, {their_in.pointer(), out.pointer(), extras.spectrum}, threads);
  if (one.kind == "conv") tune::fill_with_random(device, spectrum);
  fill_input(one, device, in, out);
  const auto output_of = [&](const runtime::Work& work) {
    device.driver().copy(out.pointer(), in.pointer(), room, nullptr);
    if (their_in.pointer().memory != in.pointer().memory)
      device.driver().copy(their_in.pointer(), in.pointer(), room, nullptr);
    work(nullptr);
    return sample_of(device, out.pointer(), one);
  };
  const auto ours = output_of(entrants.front());
  for (size_t i = 0; i < peers.size(); ++i) {
    if (!theirs[i]) continue;
    const double difference = relative_difference(ours, output_of(theirs[i]));
    if (!(difference < (one.precision == Precision::float32 ? 5e-6 : 1e-13))) {
      fail(ErrorKind::internal, "{}: our result differs from {}'s by {:.1e}", one.name(),
           peers[i].name, difference);
    }
    entrants.push_back(theirs[i]);
  }
  const int64_t bytes = (one.input_bytes() + one.output_bytes()) / 2;
  for (auto& copy : tune::copies(device, out.pointer(), in.pointer(), bytes, threads)) {
    entrants.push_back(std::move(copy));
  }
  const auto seconds = tune::race(device.driver(), entrants, kPatience);
  auto next = seconds.begin();
  Result result{0, *next++, {}};
  for (const runtime::Work& work : theirs) result.peers.push_back(work ? *next++ : NAN);
  result.floor = *std::min_element(next, seconds.end());
  return result;
}

double geometric_mean(const std::vector<Result>& results,
                      const std::function<double(const Result&)>& ratio) {
  double sum = 0;
  int count = 0;
  for (const Result& result : results) {
    if (std::isnan(ratio(result))) continue;
    sum += std::log(ratio(result));
    ++count;
  }
  return std::exp(sum / count);
}

std::string summary(const std::string& name, const std::vector<Result>& results,
                    const std::vector<Peer>& peers) {
  std::string text =
      fmt::format("{:<8} {:3} cases: {:.3f} x the floor", name, results.size(),
                  geometric_mean(results, [](const Result& r) { return r.ours / r.floor; }));
  for (size_t i = 0; i < peers.size(); ++i) {
    text +=
        fmt::format(", {:.2f} x as fast as {}",
                    geometric_mean(results, [i](const Result& r) { return r.peers[i] / r.ours; }),
                    peers[i].name);
  }
  const auto over_fastest = [](const Result& r) {
    const auto lesser = [](double a, double b) { return std::fmin(a, b); };
    return std::ranges::fold_left(r.peers, double{NAN}, lesser) / r.ours;
  };
  if (peers.size() > 1)
    text += fmt::format(", {:.2f} x as fast as the fastest", geometric_mean(results, over_fastest));
  return text;
}

}  // namespace

fft::Plan multiplication(const io::Case& one, const Device& device) {
  return fft::Plan({.shape = {one.batch, checked_product(one.shape)},
                    .axes = std::vector<int>(),
                    .precision = one.precision,
                    .in_place = true,
                    .input = {.multiplier = {{true, {0, 1}}}}},
                   device);
}

std::vector<io::Case> chosen_cases(const Settings& settings) {
  auto cases = io::read_cases(settings.input);
  const auto& classes = settings.classes;
  std::erase_if(cases, [&](const io::Case& one) {
    const auto is_its_class = [&](const auto& name) {
      return io::lower_case(name) == io::lower_case(one.group);
    };
    return !classes.empty() && std::none_of(classes.begin(), classes.end(), is_its_class);
  });
  require(!cases.empty(), "{} has no case of class {}", settings.input, fmt::join(classes, " or "));
  return cases;
}

void run_benchmark(const Settings& settings, const Device& device, const std::vector<Peer>& peers) {
  const auto cases = chosen_cases(settings);
  const int threads =
      settings.options.threads > 0 ? settings.options.threads : runtime::default_threads();
  std::string csv = "class,kind,precision,shape,batch,plan_ms,floor_ms,undula_ms,over_floor";
  for (const Peer& peer : peers)
    csv += fmt::format(",{0}_ms,{0}_over_undula", io::lower_case(peer.name));
  csv += '\n';
  std::map<std::string, std::vector<Result>> classes;
  std::vector<Result> all;
  for (const io::Case& one : cases) {
    const auto start = std::chrono::steady_clock::now();
    const fft::Plan plan(one.transform(), device, settings.options);
    const std::chrono::duration<double, std::milli> planning =
        std::chrono::steady_clock::now() - start;
    const Result result = time_case(one, plan, peers, threads);
    csv += fmt::format("{},{},f{},{},{},{:.2f},{:.5g},{:.5g},{:.3f}", io::csv_cell(one.group),
                       one.kind, 8 * real_bytes(one.precision), fmt::join(one.shape, "x"),
                       one.batch, planning.count(), 1e3 * result.floor, 1e3 * result.ours,
                       result.ours / result.floor);
    for (const double peer : result.peers) {
      csv +=
          std::isnan(peer) ? ",," : fmt::format(",{:.5g},{:.3f}", 1e3 * peer, peer / result.ours);
    }
    csv += '\n';
    fmt::print(stderr, "{}: {:.4g} ms\n", one.name(), 1e3 * result.ours);
    if (!one.group.empty()) classes[one.group].push_back(result);
    all.push_back(result);
  }
  if (settings.output.empty()) {
    fmt::print("{}", csv);
  } else {
    write_file(settings.output, {csv});
  }
  for (const auto& [name, results] : classes)
    fmt::print(stderr, "{}\n", summary(name, results, peers));
  fmt::print(stderr, "{}\n", summary("all", all, peers));
}

}  // namespace undula::cli
