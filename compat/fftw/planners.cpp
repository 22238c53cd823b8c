// The basic, advanced and guru planners, for C and for legacy Fortran.
#include <algorithm>

#include "fftw/names.hpp"
#include "fftw/plan.hpp"

using namespace undula::compat::fftw;

namespace {

using Narrow = const Dimension<int>*;
using Wide = const Dimension<std::ptrdiff_t>*;
using Ints = const int*;

constexpr Form kDft = Form::complex;
constexpr Form kR2c = Form::real_to_complex;
constexpr Form kC2r = Form::complex_to_real;
constexpr Form kR2r = Form::real_to_real;

// What a transform has beside its dimensions.
struct Job {
  Form form;
  Arrays arrays;
  unsigned flags;
  int sign = -1;
  Ints kinds = nullptr;
};

// Fortran lists the fastest axis first.
enum class Order { c, fortran };

template <class T>
std::vector<T> listed(const T* items, int count, Order order = Order::c) {
  std::vector<T> list(items, items + (items == nullptr ? 0 : std::max(count, 0)));
  if (order == Order::fortran) std::ranges::reverse(list);
  return list;
}

Plan* planned(const Job& job, const std::array<Dimensions, 2>& dimensions, std::vector<int> kinds) {
  return Plan::make({kPrecision, job.form, dimensions[0], dimensions[1], job.arrays, job.flags,
                     job.sign, std::move(kinds)});
}

Plan* many(const Job& job, int rank, Ints sizes, int count, Embedding in, Embedding out,
           Order order = Order::c) {
  const std::array lists{listed(sizes, rank, order), listed(in.sizes, rank, order),
                         listed(out.sizes, rank, order)};
  if (in.sizes != nullptr) in.sizes = lists[1].data();
  if (out.sizes != nullptr) out.sizes = lists[2].data();
  return planned(
      job, embedded(job.form, rank, lists[0].data(), count, in, out, job.arrays.is_in_place()),
      listed(job.kinds, rank, order));
}

Plan* basic(const Job& job, int rank, Ints sizes, Order order = Order::c) {
  return many(job, rank, sizes, 1, {nullptr, 1, 0}, {nullptr, 1, 0}, order);
}

Plan* basic(const Job& job, std::initializer_list<int> sizes, Order order = Order::c) {
  return basic(job, static_cast<int>(sizes.size()), sizes.begin(), order);
}

template <class Integer>
Plan* guru(const Job& job, int rank, const Dimension<Integer>* axes, int loops,
           const Dimension<Integer>* batch, Order order = Order::c) {
  if (rank < 0 || loops < 0) return nullptr;
  std::array<Dimensions, 2> dimensions;
  for (int i = 0; i < rank + loops; ++i) {
    const auto& given = i < rank ? axes[i] : batch[i - rank];
    dimensions[i < rank ? 0 : 1].push_back({given.size, given.in_stride, given.out_stride});
  }
  return planned(job, dimensions, listed(job.kinds, rank, order));
}

// Legacy Fortran gives the dimensions in C's order, but the kinds in its own.
Plan* fortran_guru(const Job& job, std::array<Ints, 4> axes, std::array<Ints, 4> batch) {
  const auto gathered = [](const std::array<Ints, 4>& given) {
    std::vector<Dimension<int>> list;
    list.reserve(std::max(0, *given[0]));
    for (int i = 0; i < *given[0]; ++i) list.push_back({given[1][i], given[2][i], given[3][i]});
    return list;
  };
  return guru(job, *axes[0], gathered(axes).data(), *batch[0], gathered(batch).data(),
              Order::fortran);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
// For each form: the parameters that follow the arrays, and the job that they make. `V` turns a
// parameter into its value.
#define DFT_TAIL(Int) Int sign, Int flags
#define DFT_JOB(V) \
  Job { kDft, {in, out}, static_cast<unsigned>(V flags), V sign }
#define FLAGS_TAIL(Int) Int flags
#define R2C_JOB(V) \
  Job { kR2c, {in, out}, static_cast<unsigned>(V flags) }
#define C2R_JOB(V) \
  Job { kC2r, {in, out}, static_cast<unsigned>(V flags) }
#define R2R_TAIL(Int) Ints kinds, Int flags
#define R2R_JOB(V) \
  Job { kR2r, {in, out}, static_cast<unsigned>(V flags), 0, kinds }

#define GURU_PLANNERS(name, TAIL, JOB, ...)                                               \
  C_FUNCTION(Plan*, plan_guru_##name)                                                     \
  (int rank, Narrow axes, int loops, Narrow batch, __VA_ARGS__, TAIL(int)) {              \
    return guru(JOB(+), rank, axes, loops, batch);                                        \
  }                                                                                       \
  C_FUNCTION(Plan*, plan_guru64_##name)                                                   \
  (int rank, Wide axes, int loops, Wide batch, __VA_ARGS__, TAIL(int)) {                  \
    return guru(JOB(+), rank, axes, loops, batch);                                        \
  }                                                                                       \
  FORTRAN_SUBROUTINE(plan_guru_##name)                                                    \
  (Plan * *plan, Ints rank, Ints n, Ints is, Ints os, Ints loops, Ints count, Ints idist, \
   Ints odist, __VA_ARGS__, TAIL(Ints)) {                                                 \
    *plan = fortran_guru(JOB(*), {rank, n, is, os}, {loops, count, idist, odist});        \
  }

#define PLANNERS(name, TAIL, JOB)                                                                 \
  GURU_PLANNERS(name, TAIL, JOB, void* in, void* out)                                             \
  C_FUNCTION(Plan*, plan_##name)(int rank, Ints n, void* in, void* out, TAIL(int)) {              \
    return basic(JOB(+), rank, n);                                                                \
  }                                                                                               \
  FORTRAN_SUBROUTINE(plan_##name)                                                                 \
  (Plan * *plan, Ints rank, Ints n, void* in, void* out, TAIL(Ints)) {                            \
    *plan = basic(JOB(*), *rank, n, Order::fortran);                                              \
  }                                                                                               \
  C_FUNCTION(Plan*, plan_many_##name)                                                             \
  (int rank, Ints n, int count, void* in, Ints inembed, int istride, int idist, void* out,        \
   Ints onembed, int ostride, int odist, TAIL(int)) {                                             \
    return many(JOB(+), rank, n, count, {inembed, istride, idist}, {onembed, ostride, odist});    \
  }                                                                                               \
  FORTRAN_SUBROUTINE(plan_many_##name)                                                            \
  (Plan * *plan, Ints rank, Ints n, Ints count, void* in, Ints inembed, Ints istride, Ints idist, \
   void* out, Ints onembed, Ints ostride, Ints odist, TAIL(Ints)) {                               \
    *plan = many(JOB(*), *rank, n, *count, {inembed, *istride, *idist},                           \
                 {onembed, *ostride, *odist}, Order::fortran);                                    \
  }

#define SIZES_1(Int) Int n0
#define SIZES_2(Int) Int n0, Int n1
#define SIZES_3(Int) Int n0, Int n1, Int n2
#define KINDS_1(Int) Int k0, Int flags
#define KINDS_2(Int) Int k0, Int k1, Int flags
#define KINDS_3(Int) Int k0, Int k1, Int k2, Int flags
#define KINDS_JOB_1(V) \
  Job { kR2r, {in, out}, static_cast<unsigned>(V flags), 0, std::array{V k0}.data() }
#define KINDS_JOB_2(V) \
  Job { kR2r, {in, out}, static_cast<unsigned>(V flags), 0, std::array{V k0, V k1}.data() }
#define KINDS_JOB_3(V) \
  Job { kR2r, {in, out}, static_cast<unsigned>(V flags), 0, std::array{V k0, V k1, V k2}.data() }

#define PLANNER_OF_RANK(rank, name, TAIL, JOB)                                                    \
  C_FUNCTION(Plan*, plan_##name##_##rank##d)(SIZES_##rank(int), void* in, void* out, TAIL(int)) { \
    return basic(JOB(+), {SIZES_##rank(+)});                                                      \
  }                                                                                               \
  FORTRAN_SUBROUTINE(plan_##name##_##rank##d)                                                     \
  (Plan * *plan, SIZES_##rank(Ints), void* in, void* out, TAIL(Ints)) {                           \
    *plan = basic(JOB(*), {SIZES_##rank(*)}, Order::fortran);                                     \
  }

#define PLANNERS_OF_RANK(rank)                        \
  PLANNER_OF_RANK(rank, dft, DFT_TAIL, DFT_JOB)       \
  PLANNER_OF_RANK(rank, dft_r2c, FLAGS_TAIL, R2C_JOB) \
  PLANNER_OF_RANK(rank, dft_c2r, FLAGS_TAIL, C2R_JOB) \
  PLANNER_OF_RANK(rank, r2r, KINDS_##rank, KINDS_JOB_##rank)

#define SPLIT_JOB(V) \
  Job { kDft, {ri, ro, ii, io}, static_cast<unsigned>(V flags) }
#define SPLIT_R2C_JOB(V) \
  Job { kR2c, {in, ro, nullptr, io}, static_cast<unsigned>(V flags) }
#define SPLIT_C2R_JOB(V) \
  Job { kC2r, {ri, out, ii}, static_cast<unsigned>(V flags) }
// NOLINTEND(bugprone-macro-parentheses)

PLANNERS(dft, DFT_TAIL, DFT_JOB)
PLANNERS(dft_r2c, FLAGS_TAIL, R2C_JOB)
PLANNERS(dft_c2r, FLAGS_TAIL, C2R_JOB)
PLANNERS(r2r, R2R_TAIL, R2R_JOB)
PLANNERS_OF_RANK(1)
PLANNERS_OF_RANK(2)
PLANNERS_OF_RANK(3)
GURU_PLANNERS(split_dft, FLAGS_TAIL, SPLIT_JOB, void* ri, void* ii, void* ro, void* io)
GURU_PLANNERS(split_dft_r2c, FLAGS_TAIL, SPLIT_R2C_JOB, void* in, void* ro, void* io)
GURU_PLANNERS(split_dft_c2r, FLAGS_TAIL, SPLIT_C2R_JOB, void* ri, void* ii, void* out)
