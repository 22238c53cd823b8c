#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace undula {

using std::int64_t;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

// Ascending, with repeats. Empty for 1.
std::vector<int64_t> prime_factors(int64_t n);

// Ascending, 1 and n included.
std::vector<int64_t> divisors(int64_t n);

bool is_prime(int64_t n);
int64_t largest_prime_factor(int64_t n);

int64_t multiply_mod(int64_t a, int64_t b, int64_t modulus);

// g^0, g^1, ..., g^(prime - 2) for the smallest generator g of the multiplicative group.
std::vector<int64_t> generator_powers(int64_t prime);

// The products of powers of `primes` in [low, high], ascending.
std::vector<int64_t> smooth_numbers(int64_t low, int64_t high, std::span<const int> primes);

// Refuses, as bad input, a size that does not fit in 64 bits.
int64_t checked_multiply(int64_t a, int64_t b);
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_product(std::span<const int64_t> factors);

}  // namespace undula
