#include "fft/cpu/stages.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/roots.hpp"

namespace undula::fft::cpu {
namespace {

template <class T, int... kNumbers>
Codelet<T> find_among(const Variant& variant, int radix, std::integer_sequence<int, kNumbers...>) {
  constexpr std::array kFinders{find_codelet<T, kNumbers>...};
  const auto number = std::find(kVariants.begin(), kVariants.end(), variant) - kVariants.begin();
  const Codelet<T> codelet = kFinders.at(number)(radix);
  ensure(codelet != nullptr, "a schedule uses only codelets that were generated");
  return codelet;
}

// In the order in which they are transformed.
struct Digits {
  std::vector<int64_t> sizes;
  Index row, time, frequency;

  Digits(const std::vector<int>& radices, bool retraces) : sizes(radices.begin(), radices.end()) {
    if (retraces) std::reverse(sizes.begin(), sizes.end());
    const int64_t n = checked_product(sizes);
    int64_t done = 1;
    for (const int64_t size : sizes) {
      frequency.steps.insert(frequency.steps.size(), done);
      done *= size;
      time.steps.insert(time.steps.size(), n / done);
    }
    row = retraces ? frequency : time;
  }
};

template <class T>
Stage<T> make_stage(const Digits& digits, size_t s, int64_t lanes,
                    const typename Stages<T>::Settings& settings, bool reads, bool writes) {
  const int64_t radix = digits.sizes[s];
  const int64_t earlier = digits.frequency.steps[s];
  const Index& from = reads ? digits.time : digits.row;
  const Index& to = writes ? digits.frequency : digits.row;
  const typename Stages<T>::Direct tile{2 * lanes, lanes};
  const auto in = reads ? *settings.in : tile;
  const auto out = writes ? *settings.out : tile;
  const Variant variant{reads && in.imaginary == 1, writes && out.imaginary == 1, s > 0};
  Stage<T> stage{find_among<T>(variant, static_cast<int>(radix),
                               std::make_integer_sequence<int, kVariants.size()>()),
                 {},
                 {},
                 {},
                 in.imaginary,
                 out.imaginary};

  // A backward butterfly is a forward one with its outputs in reverse.
  for (int64_t i = 0; i < radix; ++i) stage.offsets.push_back(i * from.steps[s] * in.row_step);
  for (int64_t i = 0; i < radix; ++i) {
    stage.offsets.push_back((settings.backward ? (radix - i) % radix : i) * to.steps[s] *
                            out.row_step);
  }

  std::vector<size_t> order(digits.sizes.size());
  std::ranges::iota(order, 0);
  std::erase(order, s);
  const Index& walked = writes ? to : from;
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return walked.steps[a] < walked.steps[b]; });
  std::vector<int64_t> at(digits.sizes.size());
  do {
    const int64_t k = digits.frequency.at(at) % earlier;
    stage.bases.insert(stage.bases.end(),
                       {from.at(at) * in.row_step, to.at(at) * out.row_step, 2 * radix * k});
  } while (advance(at, order, digits.sizes));

  if (s == 0) return stage;
  const double scale = s + 1 == digits.sizes.size() ? settings.scale : 1;
  const UnitRoots roots(earlier * radix);
  for (int64_t k = 0; k < earlier; ++k) {
    for (int64_t i = 0; i < radix; ++i) {
      const std::complex<double> root = roots(k * i) * scale;
      stage.twiddles.push_back(static_cast<T>(root.real()));
      stage.twiddles.push_back(static_cast<T>(settings.backward ? -root.imag() : root.imag()));
    }
  }
  return stage;
}

}  // namespace

template <class T>
Stages<T>::Stages(const std::vector<int>& radices, int lanes, const Settings& settings) {
  const Digits digits(radices, settings.retraces);
  const auto stage = [&](size_t s, bool reads, bool writes) {
    return make_stage<T>(digits, s, lanes, settings, reads, writes);
  };
  for (size_t s = 0; s < radices.size(); ++s) in_tile_.push_back(stage(s, false, false));
  if (settings.in) from_memory_ = stage(0, true, false);
  if (settings.out) to_memory_ = stage(radices.size() - 1, false, true);
  if (settings.in && settings.out && radices.size() == 1) straight_ = stage(0, true, true);
}

template <class T>
Stage<T> untangling(const std::vector<int64_t>& held, int lanes, const Constants& weights) {
  const int64_t m = std::ssize(held);
  std::vector<long> places(m + 1, m * 2 * lanes);
  for (int64_t row = 0; row < m; ++row) places[held[row]] = row * 2 * lanes;
  Stage<T> stage{find_codelet<T, 1>(kUntangling), {}, {}, {}, lanes, lanes};
  for (int64_t k = 0; 2 * k <= m; ++k) {
    stage.bases.insert(stage.bases.end(), {places[k], places[m - k], 2 * k});
    stage.twiddles.insert(stage.twiddles.end(),
                          {static_cast<T>(weights[k].real()), static_cast<T>(weights[k].imag())});
  }
  return stage;
}

template <class T>
Buffer square_twiddles(int radix, int lanes, double scale, bool backward) {
  const UnitRoots roots(int64_t{radix} * radix);
  std::vector<T> numbers(size_t{2} * radix * radix);
  for (int64_t column = 0; column < radix; ++column) {
    for (int64_t row = 0; row < radix; ++row) {
      T* const place = &numbers[(column / lanes * radix + row) * 2 * lanes + column % lanes];
      const std::complex<double> root =
          (backward ? std::conj(roots((radix - row) % radix * column)) : roots(row * column)) *
          scale;
      place[0] = static_cast<T>(root.real());
      place[lanes] = static_cast<T>(root.imag());
    }
  }
  return {Device("cpu"), std::as_bytes(std::span(numbers))};
}

std::vector<int64_t> frequency_order(const std::vector<int>& radices) {
  const Digits digits(radices, false);
  std::vector<size_t> order(radices.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<int64_t> at(radices.size());
  std::vector<int64_t> frequencies;
  do {
    frequencies.push_back(digits.frequency.at(at));
  } while (advance(at, order, digits.sizes));
  return frequencies;
}

template class Stages<float>;
template class Stages<double>;
template Buffer square_twiddles<float>(int, int, double, bool);
template Buffer square_twiddles<double>(int, int, double, bool);
template Stage<float> untangling(const std::vector<int64_t>&, int, const Constants&);
template Stage<double> untangling(const std::vector<int64_t>&, int, const Constants&);

}  // namespace undula::fft::cpu
