#include "fft/cpu/untangling.hpp"

#include <complex>

#include "fft/cpu/pass.hpp"
#include "fft/cpu/stages.hpp"
#include "runtime/cpu/host_driver.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft::cpu {
namespace {

// Whole vectors run inwards from points 1 and m - 1. Points 0 and m, and those left in the middle,
// are gathered into two more.
template <class T>
class UntanglingPass final : public Pass {
 public:
  UntanglingPass(const Problem& problem, int threads)
      : problem_(problem),
        m_(problem.dimensions.back().size),
        lanes_(vector_lanes(problem.precision)),
        vectors_((m_ - 1) / 2 / lanes_),
        threads_(threads),
        pieces_(ceil_div(threads, problem.points() / m_)) {
    Table table = problem.tangle.value().weight.table;
    table.size = m_ / 2 + 1;
    const auto weights = table_values(table);
    for (int64_t k = 1 + vectors_ * lanes_; 2 * k <= m_; ++k) left_.push_back(k);
    weights_.resize((vectors_ + 2) * 2 * lanes_);
    const auto weigh = [&](int64_t place, int64_t k) {
      T* const weight = &weights_[place / lanes_ * 2 * lanes_ + place % lanes_];
      weight[0] = static_cast<T>((*weights)[k].real());
      weight[lanes_] = static_cast<T>((*weights)[k].imag());
    };
    for (int64_t i = 0; i < vectors_ * lanes_; ++i) weigh(i, 1 + i);
    for (int64_t i = vectors_ * lanes_; const int64_t k : left_) weigh(i++, k);
    for (int64_t v = 0; v < vectors_ + 2; ++v) {
      const int64_t first = v < vectors_ ? 1 + v * lanes_ : (v - vectors_) * lanes_;
      const int64_t end = v < vectors_ ? m_ + 1 : 4 * lanes_;
      bases_.insert(bases_.end(), {2 * first, 2 * (end - first - lanes_), v * 2 * lanes_});
    }
  }

  void run(const Arguments& arguments) const override {
    runtime::share_out(
        problem_.points() / m_ * pieces_, threads_, arguments.team,
        [&](int64_t first, int64_t last, int /*thread*/) {
          for (int64_t number = first; number < last; ++number) {
            T* const in = row(arguments.in, problem_.in, number / pieces_);
            T* const out = row(arguments.out, problem_.out, number / pieces_);
            const int64_t piece = number % pieces_;
            untangle(in, out, vectors_ * piece / pieces_, vectors_ * (piece + 1) / pieces_);
            if (piece == 0)
              untangle_the_rest(reinterpret_cast<Point*>(in), reinterpret_cast<Point*>(out));
          }
        });
  }

 private:
  using Point = std::complex<T>;

  T* row(DevicePointer array, const Port& port, int64_t number) const {
    T* start = runtime::host_address<T>(array) + port.address.offset;
    for (size_t d = problem_.rank() - 1; d-- > 0; number /= problem_.dimensions[d].size) {
      start += number % problem_.dimensions[d].size * port.address.steps[d];
    }
    return start;
  }

  void untangle(T* in, T* out, int64_t first, int64_t last) const {
    const long imaginary = lanes_;
    codelet_(in, in, out, out, &bases_[3 * first], &imaginary, weights_.data(), nullptr,
             last - first, 0, 0);
  }

  void untangle_the_rest(const Point* in, Point* out) const {
    const bool to_real = problem_.tangles_on_load();
    std::array<Point, 4 * kMostLanes> near{};
    Point* const far = near.data() + 4 * lanes_ - 1;
    near[0] = to_real ? in[0].real() : in[0];
    far[0] = to_real ? in[m_].real() : in[0];
    for (int64_t i = 1; i < std::ssize(left_); ++i) {
      near[i] = in[left_[i]];
      far[-i] = in[m_ - left_[i]];
    }
    T* const numbers = reinterpret_cast<T*>(near.data());
    untangle(numbers, numbers, vectors_, vectors_ + ceil_div(std::ssize(left_), lanes_));
    for (int64_t i = 0; i < std::ssize(left_); ++i) {
      if (i > 0 || !to_real) out[m_ - left_[i]] = far[-i];
      out[left_[i]] = near[i];
    }
  }

  Codelet<T> codelet_ = find_codelet<T, 5>(kUntangling);
  Problem problem_;
  int64_t m_, lanes_, vectors_;
  int threads_;
  int64_t pieces_;  // Of each transform.
  std::vector<int64_t> left_{0};
  std::vector<long> bases_;
  std::vector<T> weights_;
};

}  // namespace

bool is_untangling(const Problem& problem) {
  const auto is_plain = [](Port port) {
    port.factors.real_at.clear();
    return port.holds_everything() && port.factors == Factors{} && port.parts() == 2 &&
           port.address.part == 1 && port.address.steps.back() == 2;
  };
  return problem.tangle && problem.length() == 1 &&
         problem.tangle->runs_along(problem.rank() - 1) &&
         problem.tangle->weight.table.size == problem.dimensions.back().size + 1 &&
         is_plain(problem.in) && is_plain(problem.out);
}

std::unique_ptr<Pass> make_untangling(const Problem& problem, int threads) {
  if (problem.precision == Precision::float32)
    return std::make_unique<UntanglingPass<float>>(problem, threads);
  return std::make_unique<UntanglingPass<double>>(problem, threads);
}

}  // namespace undula::fft::cpu
