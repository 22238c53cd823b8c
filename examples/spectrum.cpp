// Finds the frequency of a tone, on the best device there is.
#include <algorithm>
#include <cstdio>
#include <numbers>
#include <undula/undula.hpp>

int main() try {
  constexpr int kLength = 1000;
  constexpr int kCycles = 50;
  std::vector<std::complex<double>> signal(kLength);
  for (int i = 0; i < kLength; ++i)
    signal[i] = std::polar(1.0, 2 * std::numbers::pi * kCycles * i / kLength);

  const undula::fft::Plan plan({.shape = {kLength}, .precision = undula::Precision::float64});
  std::vector<std::complex<double>> spectrum(kLength);
  plan.execute(signal, spectrum);

  const auto peak = std::max_element(spectrum.begin(), spectrum.end(),
                                     [](auto a, auto b) { return std::abs(a) < std::abs(b); });
  std::printf("the peak is in bin %td, on %s\n", peak - spectrum.begin(),
              plan.device().info().id.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
