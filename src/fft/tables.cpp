#include "fft/tables.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/roots.hpp"
#include "fft/planner.hpp"
#include "fft/program.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {
namespace {

constexpr int64_t kLongestOnOneThread = 1 << 18;

// exp(-pi i j^2 / n). The square is reduced in integers, where it is exact.
Constants chirp(int64_t n) {
  const UnitRoots roots(2 * n);
  Constants values(n);
  for (int64_t j = 0, square = 0; 2 * j <= n; square += 2 * j++ + 1) {
    if (square >= 2 * n) square -= 2 * n;
    values[j] = roots(square);
    if (j > 0) values[n - j] = n % 2 == 0 ? values[j] : -values[j];
  }
  return values;
}

Constants chirp_kernel(int64_t n, int64_t padded) {
  Constants kernel(padded);
  const auto values = table_values({TableKind::chirp, n, n});
  for (int64_t j = 0; j < n; ++j)
    kernel[j] = kernel[j == 0 ? 0 : padded - j] = std::conj((*values)[j]);
  return kernel;
}

Constants rader_kernel(int64_t prime) {
  const UnitRoots roots(prime);
  Constants kernel;
  for (const int64_t power : permutation_values(Permutation{prime, true, {}})) {
    kernel.push_back(roots(power));
  }
  return kernel;
}

Constants scaled_spectrum(const Constants& kernel) {
  const Device cpu("cpu");
  const auto target = make_target(cpu);
  Problem problem = dense_problem(Precision::float64, {{std::ssize(kernel), true}});
  if (std::ssize(kernel) > kLongestOnOneThread) problem.threads = runtime::default_threads();
  const Program program(Planner(*target).solve(problem).front(), *target);
  const Buffer workspace(cpu, program.solution().workspace_bytes);
  Constants spectrum(kernel.size());
  program.run({DevicePointer(kernel.data()), DevicePointer(spectrum.data()), workspace.pointer()});
  for (auto& value : spectrum) value /= static_cast<double>(kernel.size());
  return spectrum;
}

Constants sampled(const Wave& wave, int64_t size) {
  const UnitRoots roots(wave.order);
  Constants values(size);
  int64_t exponent = (wave.first % wave.order + wave.order) % wave.order;
  const int64_t step = (wave.step % wave.order + wave.order) % wave.order;
  for (int64_t j = 0, edge = 0; j < size; ++j) {
    long double factor = wave.flip >= 0 && j >= wave.flip ? -1 : 1;
    if (j == edge) {
      factor *= wave.edge;
      edge += wave.period;
    }
    values[j] = (wave.constant + wave.gain * roots.precisely(exponent)) * factor;
    exponent += step - (exponent + step >= wave.order ? wave.order : 0);
  }
  return values;
}

Constants compute(const Table& table) {
  Constants values = table.kind == TableKind::wave    ? sampled(table.wave, table.size)
                     : table.kind == TableKind::chirp ? chirp(table.length)
                     : table.kind == TableKind::chirp_spectrum
                         ? chirp_kernel(table.length, table.size)
                         : rader_kernel(table.length);
  if (table.backward) {
    for (auto& value : values) value = std::conj(value);
  }
  return table.kind <= TableKind::chirp ? values : scaled_spectrum(values);
}

}  // namespace

std::shared_ptr<const Constants> table_values(const Table& table) {
  struct Entry {
    std::once_flag once;
    Constants values;
  };
  static std::mutex mutex;
  static std::map<Table, std::weak_ptr<Entry>> known;
  std::unique_lock lock(mutex);
  std::erase_if(known, [](const auto& pair) { return pair.second.expired(); });
  std::shared_ptr<Entry> entry = known[table].lock();
  if (!entry) known[table] = entry = std::make_shared<Entry>();
  lock.unlock();
  std::call_once(entry->once, [&] { entry->values = compute(table); });
  return {entry, &entry->values};
}

void hold_tables(const Problem& problem, std::vector<std::shared_ptr<const Constants>>& held) {
  const Factors none;
  for (const Factors* factors : {&problem.in.factors, &problem.out.factors,
                                 problem.filter ? &problem.filter->taps.factors : &none}) {
    for (const Lookup& lookup : factors->lookups) held.push_back(table_values(lookup.table));
  }
}

std::vector<int64_t> permutation_values(const std::optional<Permutation>& permutation) {
  if (!permutation) return {};
  auto powers = generator_powers(permutation->prime);
  if (permutation->reciprocal) std::reverse(powers.begin() + 1, powers.end());
  return powers;
}

FactorValues::FactorValues(const Lookup& lookup, const std::optional<Permutation>& permutation,
                           bool by_part)
    : indices_{lookup.index},
      permutation_(permutation),
      permuted_(permutation_values(permutation)),
      value_([by_part, index = lookup.index, values = table_values(lookup.table)](
                 Coordinates at, int64_t permuted) {
        const auto entry = [&](int part) {
          const int64_t i = index.at(at, permuted, part);
          return 0 <= i && i < std::ssize(*values) ? (*values)[i] : 0.0;
        };
        return by_part ? std::complex(entry(0).real(), entry(1).real()) : entry(0);
      }) {}

FactorValues::FactorValues(const Twiddle& twiddle, const std::optional<Permutation>& permutation)
    : indices_{twiddle.row, twiddle.column},
      permutation_(permutation),
      permuted_(permutation_values(permutation)),
      value_([twiddle, roots = UnitRoots(twiddle.n)](Coordinates at, int64_t permuted) {
        const auto root =
            roots(twiddle.row.at(at, permuted) * twiddle.column.at(at, permuted) % twiddle.n);
        return twiddle.backward ? std::conj(root) : root;
      }) {}

bool FactorValues::varies_along(size_t dimension) const {
  const bool permutes = permutation_ && permutation_->source.steps[dimension] != 0;
  return std::any_of(indices_.begin(), indices_.end(), [&](const Index& index) {
    return index.steps[dimension] != 0 || (permutes && index.mapped != 0);
  });
}

int64_t FactorValues::permuted(Coordinates at) const {
  return permutation_ ? permuted_[permutation_->source.at(at) % std::ssize(permuted_)] : 0;
}

bool advance(std::span<int64_t> coordinates, std::span<const size_t> order,
             std::span<const int64_t> sizes) {
  for (const size_t d : order) {
    if (++coordinates[d] < sizes[d]) return true;
    coordinates[d] = 0;
  }
  return false;
}

std::vector<std::byte> to_bytes(const Constants& values, Precision precision) {
  const auto copied = [](const auto& list) {
    const auto bytes = std::as_bytes(std::span(list));
    return std::vector(bytes.begin(), bytes.end());
  };
  if (precision == Precision::float64) return copied(values);
  return copied(std::vector<std::complex<float>>(values.begin(), values.end()));
}

}  // namespace undula::fft
