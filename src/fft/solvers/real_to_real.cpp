// Cosine, sine, Hartley and half-complex transforms. Each is a Fourier transform with its input
// and output folded and weighted, so each is only a set of hooks. Below, w_n = exp(-2 pi i / n).
#include <numbers>
#include <utility>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

constexpr long double kRootOfTwo = std::numbers::sqrt2_v<long double>;

class Reduction {
 public:
  Reduction(const Problem& problem, size_t axis)
      : problem_(problem), axis_(axis), n_(problem.dimensions[axis].size) {
    problem_.backward = false;
    problem_.orthogonal = false;
    const Kind kind = problem.dimensions[axis].kind;
    const bool sine = kind >= Kind::dst1 && kind <= Kind::dst4;
    switch (kind) {
      case Kind::dct1: even_extension(problem.orthogonal); break;
      case Kind::dst1: odd_extension(); break;
      case Kind::dct2:
      case Kind::dst2: quarter_wave(sine, true, problem.orthogonal); break;
      case Kind::dct3:
      case Kind::dst3: quarter_wave(sine, false, problem.orthogonal); break;
      case Kind::dct4:
      case Kind::dst4:
        if (sine) reverse(problem_.in);
        n_ % 2 == 0 ? fourth_kind_in_pairs(sine) : fourth_kind(sine);
        break;
      default: half_complex(kind);
    }
  }

  Problem result() const { return normalized(problem_); }

 private:
  Index index(int64_t step, int64_t offset = 0, int64_t part = 0) const {
    return Index::along(axis_, problem_.rank(), step, offset, part);
  }

  void become(Kind kind, int64_t size) { problem_.dimensions[axis_] = {size, true, kind}; }
  void reverse(Port& port) const { port = resampled(port, axis_, n_ - 1, -1); }

  void fold(Port& port, const Index& out, const Index& back) const {
    port = redirected(port, axis_);
    port.fold = {out, back};
  }

  void turn(Port& port, const Wave& wave, int64_t size) const {
    port.factors.lookups.push_back(Lookup::of_wave(wave, size, index(1)));
  }

  void weigh(Port& port, const Wave& wave, int64_t size) const {
    port.factors.weights.push_back(Lookup::of_wave(wave, size, index(1)));
  }

  // The real part of point i is number step * i, and its imaginary part is number last - step * i.
  void from_both_ends(Port& port, int64_t step, int64_t last, bool swapped = false) const {
    const int64_t far = 2 * n_ + 2;
    fold(port, index(step, swapped ? far : 0, swapped ? -far : far),
         index(-step, last + (swapped ? 0 : far), swapped ? far : -far));
    port.form = Form::packed;
  }

  // Point k of half a spectrum has its parts at k and n - k.
  void lay_out_halves(Port& port, bool middle_has_one_part) const {
    from_both_ends(port, 1, n_);
    port.bounds.push_back({index(-1, 0, 1), 1});
    if (middle_has_one_part) port.bounds.push_back({index(2, 0, 1), n_ + 1});
  }

  // The even samples going out, then the odd ones coming back (Makhoul, 1980).
  void evens_then_odds(Port& port) const { fold(port, index(2), index(-2, 2 * n_ - 1)); }

  // Hartley's H[k] and H[n - k] are the parts of (1 + i) X[k].
  void half_complex(Kind kind) {
    const bool to_real = kind == Kind::halfcomplex_to_real;
    problem_.backward = to_real;
    become(to_real ? Kind::complex_to_real : Kind::real_to_complex, n_);
    lay_out_halves(to_real ? problem_.in : problem_.out, true);
    if (kind == Kind::hartley)
      turn(problem_.out, {.gain = kRootOfTwo, .first = -1, .order = 8}, n_ / 2 + 1);
  }

  // The spectrum of x[0], ..., x[n - 1], ..., x[1] is real.
  void even_extension(bool orthogonal) {
    const int64_t length = 2 * n_ - 2;
    become(Kind::real_to_complex, length);
    fold(problem_.in, index(1), index(-1, length));
    if (!orthogonal) return;
    weigh(problem_.in, {.edge = kRootOfTwo, .period = n_ - 1}, length);
    weigh(problem_.out, {.edge = 1 / kRootOfTwo, .period = n_ - 1}, n_);
  }

  // The spectrum of 0, x[0], ..., x[n - 1], 0, -x[n - 1], ..., -x[0] is -i y[k - 1].
  void odd_extension() {
    const int64_t length = 2 * n_ + 2;
    become(Kind::real_to_complex, length);
    problem_.in.bounds.insert(problem_.in.bounds.end(), {{index(1), n_}, {index(-1), 1}});
    problem_.out.bounds.insert(problem_.out.bounds.end(), {{index(1), n_}, {index(-1), 1}});
    fold(problem_.in, index(1, -1), index(-1, length - 1));
    weigh(problem_.in, {.flip = n_ + 1}, length);
    problem_.out = resampled(problem_.out, axis_, -1, 1);
    turn(problem_.out, {.first = -1, .order = 4}, n_ + 2);
  }

  // With v in Makhoul's order, y[k] + i y[n - k] = 2 w_4n^-k sum v[j] w_n^-jk. Type III is the
  // transpose of this. The sine transforms negate the odd samples and reverse the spectrum.
  void quarter_wave(bool sine, bool second_kind, bool orthogonal) {
    Port& samples = second_kind ? problem_.in : problem_.out;
    Port& spectrum = second_kind ? problem_.out : problem_.in;
    become(second_kind ? Kind::real_to_complex : Kind::complex_to_real, n_);
    problem_.backward = second_kind;
    evens_then_odds(samples);
    if (sine) {
      weigh(samples, {.flip = (n_ + 1) / 2}, n_);
      reverse(spectrum);
    }
    lay_out_halves(spectrum, second_kind);
    const long double edge = !orthogonal ? 1 : second_kind ? 1 / kRootOfTwo : kRootOfTwo;
    turn(spectrum,
         {.gain = second_kind ? 2.0 : 1.0,
          .step = second_kind ? -1 : 1,
          .order = 4 * n_,
          .edge = edge},
         n_ / 2 + 1);
  }

  // y[2 k] - i y[n - 1 - 2 k] = 2 w_2n^k sum (x[2 j] + i x[n - 1 - 2 j]) w_8n^(4 j + 1) w_(n/2)^jk.
  // Times i, the parts trade places and lose the sign, which the sine transform has lost anyway.
  void fourth_kind_in_pairs(bool sine) {
    become(Kind::complex, n_ / 2);
    from_both_ends(problem_.in, 2, n_ - 1);
    from_both_ends(problem_.out, 2, n_ - 1, !sine);
    turn(problem_.in, {.first = 1, .step = 4, .order = 8 * n_}, n_ / 2);
    turn(problem_.out, {.gain = 2, .first = sine ? 0 : -n_, .step = 2, .order = 4 * n_}, n_ / 2);
  }

  // y[k] = 2 Re w_8n^(2 k + 1) sum v[j] w_2n^j w_n^jk, with the odd samples of v negated.
  void fourth_kind(bool sine) {
    become(Kind::complex, n_);
    evens_then_odds(problem_.in);
    turn(problem_.in, {.step = 1, .order = 2 * n_, .flip = (n_ + 1) / 2}, n_);
    turn(problem_.out, {.gain = 2, .first = 1, .step = sine ? 2 + 4 * n_ : 2, .order = 8 * n_}, n_);
  }

  Problem problem_;
  size_t axis_;
  int64_t n_;
};

}  // namespace

std::vector<Recipe> real_to_real(const Problem& problem, const Target& /*target*/) {
  const auto axes = problem.axes();
  if (axes.size() != 1 || problem.dimensions[axes.front()].kind < Kind::dct1) return {};
  return {{"folding", {}, {{Reduction(problem, axes.front()).result()}}}};
}

}  // namespace undula::fft
