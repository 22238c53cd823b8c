#include "core/integers.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace undula {
namespace {

int64_t power_mod(int64_t base, int64_t exponent, int64_t modulus) {
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = multiply_mod(result, base, modulus);
    base = multiply_mod(base, base, modulus);
  }
  return result;
}

}  // namespace

std::vector<int64_t> prime_factors(int64_t n) {
  std::vector<int64_t> factors;
  for (int64_t p = 2; p <= n / p; p += p == 2 ? 1 : 2) {
    for (; n % p == 0; n /= p) factors.push_back(p);
  }
  if (n > 1) factors.push_back(n);
  return factors;
}

std::vector<int64_t> divisors(int64_t n) {
  std::vector<int64_t> found{1};
  int64_t previous = 0;
  size_t count = 0;  // How many divisors the smaller primes give.
  for (const int64_t p : prime_factors(n)) {
    if (p != previous) count = found.size();
    for (size_t i = 0; i < count; ++i) found.push_back(found[found.size() - count] * p);
    previous = p;
  }
  std::sort(found.begin(), found.end());
  return found;
}

bool is_prime(int64_t n) { return n > 1 && largest_prime_factor(n) == n; }

int64_t largest_prime_factor(int64_t n) { return n > 1 ? prime_factors(n).back() : 1; }

int64_t multiply_mod(int64_t a, int64_t b, int64_t modulus) {
  return static_cast<int64_t>(static_cast<__int128_t>(a) * b % modulus);
}

std::vector<int64_t> generator_powers(int64_t prime) {
  const auto factors = prime_factors(prime - 1);
  int64_t generator = 1;
  const auto has_short_order = [&](int64_t factor) {
    return power_mod(generator, (prime - 1) / factor, prime) == 1;
  };
  while (std::any_of(factors.begin(), factors.end(), has_short_order)) ++generator;
  std::vector<int64_t> powers(prime - 1, 1);
  for (int64_t i = 1; i < prime - 1; ++i) powers[i] = powers[i - 1] * generator % prime;
  return powers;
}

std::vector<int64_t> smooth_numbers(int64_t low, int64_t high, std::span<const int> primes) {
  std::vector<int64_t> found{1};
  for (const int p : primes) {
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] <= high / p) found.push_back(found[i] * p);
    }
  }
  std::erase_if(found, [low](int64_t n) { return n < low; });
  std::sort(found.begin(), found.end());
  return found;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "a size of {} x {} overflows 64 bits", a, b);
  return result;
}

int64_t checked_add(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_add_overflow(a, b, &result), "a size of {} + {} overflows 64 bits", a, b);
  return result;
}

int64_t checked_product(std::span<const int64_t> factors) {
  int64_t result = 1;
  for (const int64_t factor : factors) result = checked_multiply(result, factor);
  return result;
}

}  // namespace undula
