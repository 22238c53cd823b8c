#include "fft/math/butterfly.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "core/integers.hpp"

namespace undula::fft {
namespace {

using Algorithm = void (*)(int, const Source&, const Sink&);

std::vector<Complex> collect(int n, const Source& input) {
  std::vector<Complex> outputs(n);
  butterfly(n, input, [&](int k, Complex value) { outputs[k] = value; });
  return outputs;
}

// The transform of x[first], x[first + step], ..., with indices taken modulo n.
std::vector<Complex> decimated(int n, const Source& input, int first, int step) {
  return collect(n / step, [&](int i) { return input((first + i * step) % n); });
}

// The conjugate-pair split radix, for multiples of 4:
//   X[k] = Even[k] + w^k Plus[k] + w^-k Minus[k],  from x[2 i], x[4 i + 1] and x[4 i - 1].
void split_radix(int n, const Source& input, const Sink& output) {
  const auto even = decimated(n, input, 0, 2);
  const auto plus = decimated(n, input, 1, 4);
  const auto minus = decimated(n, input, n - 1, 4);
  const int quarter = n / 4;
  for (int k = 0; k < quarter; ++k) {
    const Complex a = plus[k] * unit_root(k, n);
    const Complex b = minus[k] * unit_root(-k, n);
    const Complex sum = a + b;
    output(k, even[k] + sum);
    output(k + 2 * quarter, even[k] - sum);
    const Complex turned = times_i(a - b);
    output(k + quarter, even[k + quarter] - turned);
    output(k + 3 * quarter, even[k + quarter] + turned);
  }
}

// n = p q as p transforms of length q, then q of length p. Where p and q are coprime, Good's
// index map leaves no twiddles between them; otherwise this is Cooley and Tukey's.
void two_factors(int p, int q, const Source& input, const Sink& output) {
  const int n = p * q;
  const bool coprime = std::gcd(p, q) == 1;
  std::vector<std::vector<Complex>> parts(p);
  for (int j = 0; j < p; ++j) parts[j] = decimated(n, input, coprime ? j * q : j, p);
  for (int k = 0; k < q; ++k) {
    const auto twiddled = [&](int j) {
      return coprime ? parts[j][k] : parts[j][k] * unit_root(int64_t{j} * k, n);
    };
    butterfly(p, twiddled, [&](int j, Complex value) {
      int index = k + (coprime ? 0 : j * q);
      while (coprime && index % p != j) index += q;
      output(index, value);
    });
  }
}

// For odd n, outputs k and n - k share their sums:
//   X[+-k] = x[0] + sum (x[j] + x[-j]) cos(2 pi j k / n) -+ i sum (x[j] - x[-j]) sin(2 pi j k / n)
void paired_sums(int n, const Source& input, const Sink& output) {
  const Complex first = input(0);
  std::vector<Complex> sums;
  std::vector<Complex> differences;
  Complex total = first;
  for (int j = 1; j <= n / 2; ++j) {
    const Complex a = input(j);
    const Complex b = input(n - j);
    sums.push_back(a + b);
    differences.push_back(a - b);
    total = total + sums.back();
  }
  output(0, total);
  for (int k = 1; k <= n / 2; ++k) {
    Complex even = first;
    Complex odd = first * 0.0L;
    for (int j = 1; j <= n / 2; ++j) {
      const LongComplex w = unit_root(int64_t{j} * k, n);
      even = even + sums[j - 1] * w.real();
      odd = odd + differences[j - 1] * w.imag();
    }
    output(k, even + times_i(odd));
    output(n - k, even - times_i(odd));
  }
}

// For prime n with generator g (Rader, 1968):  X[g^-k] = x[0] + sum x[g^j] w^(g^(j - k)).
// The two transforms around the product are both forward, which negates the output's index.
void cyclic_convolution(int n, const Source& input, const Sink& output) {
  const int m = n - 1;
  const auto powers = generator_powers(n);
  const auto spectrum = collect(m, [&](int j) { return input(static_cast<int>(powers[j])); });
  const Complex first = input(0);
  output(0, first + spectrum[0]);
  const auto filtered = [&](int k) {
    LongComplex gain = 0;
    for (int j = 0; j < m; ++j) {
      gain += unit_root(powers[(m - j) % m], n) * unit_root(int64_t{j} * k, m);
    }
    return k == 0 ? first + spectrum[0] * (-1.0L / m) : spectrum[k] * (gain / (1.0L * m));
  };
  butterfly(m, filtered, [&](int k, Complex value) { output(static_cast<int>(powers[k]), value); });
}

int count_operations(Algorithm algorithm, int n) {
  static std::recursive_mutex mutex;
  static std::map<std::pair<std::uintptr_t, int>, int> known;
  const std::lock_guard lock(mutex);
  int& count = known[{reinterpret_cast<std::uintptr_t>(algorithm), n}];
  if (count == 0) {
    codegen::Builder builder("count");
    const auto data = builder.memory("data", codegen::Space::global, codegen::Type::float64);
    const auto place = [&](int i) { return codegen::Place{data, builder.integer(i) * 2}; };
    algorithm(
        n, [&](int i) { return load_complex(place(i)); },
        [&](int i, Complex value) { store_complex(place(i), value); });
    count = count_arithmetic(builder.finish());
  }
  return count;
}

// Sums are the more accurate, and lengths with small factors are held to a tighter bound.
constexpr int kLargestAlwaysSummed = 13;

}  // namespace

void butterfly(int n, const Source& input, const Sink& output) {
  if (n == 1) return output(0, input(0));
  if (n == 2) {
    const Complex a = input(0);
    const Complex b = input(1);
    output(0, a + b);
    return output(1, a - b);
  }
  const auto factors = prime_factors(n);
  const int prime = static_cast<int>(factors.front());
  if (prime == n) {
    const bool convolve = n > kLargestAlwaysSummed && count_operations(cyclic_convolution, n) <
                                                          count_operations(paired_sums, n);
    return (convolve ? cyclic_convolution : paired_sums)(n, input, output);
  }
  if (factors.back() == 2) return split_radix(n, input, output);
  int p = prime;
  while (prime != factors.back() && n / p % prime == 0) p *= prime;
  two_factors(p, n / p, input, output);
}

std::vector<Complex> butterfly(const std::vector<Complex>& points, bool backward) {
  const int n = static_cast<int>(points.size());
  auto outputs = collect(n, [&](int i) { return points[i]; });
  if (backward) std::reverse(outputs.begin() + 1, outputs.end());
  return outputs;
}

int butterfly_operations(int n) { return count_operations(butterfly, n); }

}  // namespace undula::fft
