// All of the interface but its planners: execution, memory, threads, wisdom and information.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/atomic_file.hpp"
#include "fftw/names.hpp"
#include "fftw/plan.hpp"
#include "fftw/wisdom.hpp"

using namespace undula::compat::fftw;

namespace {

Wisdom& wisdom() { return Wisdom::of(kPrecision); }

// Hands a plan that FFTW itself made to FFTW's function.
template <class... Arguments>
bool passed_on(const char* name, const Plan* plan, Arguments... arguments) {
  if (Plan::is_ours(plan)) return false;
  reinterpret_cast<void (*)(const Plan*, Arguments...)>(dlsym(RTLD_NEXT, name))(plan, arguments...);
  return true;
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

}  // namespace

// Programs read the version of the interface from the start of this.
UNDULA_EXPORT const char UNDULA_C_NAME(version)[] = "fftw-3.3.10-undula";
UNDULA_EXPORT const char UNDULA_C_NAME(cc)[] = "";
UNDULA_EXPORT const char UNDULA_C_NAME(codelet_optim)[] = "";

C_FUNCTION(void, execute)(const Plan* plan) {
  if (!passed_on(UNDULA_C_PREFIX "execute", plan)) plan->execute();
}
FORTRAN_SUBROUTINE(execute)(Plan** plan) { UNDULA_C_NAME(execute)(*plan); }

#define EXECUTOR(name, ARRAYS, ...)                                   \
  C_FUNCTION(void, execute_##name)(const Plan* plan, ARRAYS(void*)) { \
    if (!passed_on(UNDULA_C_PREFIX "execute_" #name, plan, ARRAYS())) \
      plan->execute({__VA_ARGS__});                                   \
  }                                                                   \
  FORTRAN_SUBROUTINE(execute_##name)(Plan * *plan, ARRAYS(void*)) {   \
    UNDULA_C_NAME(execute_##name)(*plan, ARRAYS());                   \
  }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TWO(Type) Type a, Type b
#define THREE(Type) Type a, Type b, Type c
#define FOUR(Type) Type a, Type b, Type c, Type d
// NOLINTEND(bugprone-macro-parentheses)
EXECUTOR(dft, TWO, a, b)
EXECUTOR(dft_r2c, TWO, a, b)
EXECUTOR(dft_c2r, TWO, a, b)
EXECUTOR(r2r, TWO, a, b)
EXECUTOR(split_dft, FOUR, a, c, b, d)
EXECUTOR(split_dft_r2c, THREE, a, b, nullptr, c)
EXECUTOR(split_dft_c2r, THREE, a, c, b)

C_FUNCTION(void, destroy_plan)(Plan* plan) {
  if (plan != nullptr && !passed_on(UNDULA_C_PREFIX "destroy_plan", plan)) delete plan;
}
FORTRAN_SUBROUTINE(destroy_plan)(Plan** plan) { UNDULA_C_NAME(destroy_plan)(*plan); }

C_FUNCTION(void*, malloc)(size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
}
C_FUNCTION(void*, alloc_real)(size_t count) {
  return count > SIZE_MAX / sizeof(Real) ? nullptr : UNDULA_C_NAME(malloc)(count * sizeof(Real));
}
C_FUNCTION(void*, alloc_complex)(size_t count) {
  return count > SIZE_MAX / 2 ? nullptr : UNDULA_C_NAME(alloc_real)(2 * count);
}
C_FUNCTION(void, free)(void* memory) { std::free(memory); }
C_FUNCTION(int, alignment_of)(const void* array) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(array) % 16);
}

C_FUNCTION(int, init_threads)() { return 1; }
C_FUNCTION(void, plan_with_nthreads)(int threads) {
  wisdom().threads = std::clamp(threads, 1, 1024);
}
C_FUNCTION(int, planner_nthreads)() { return wisdom().threads; }
C_FUNCTION(void, make_planner_thread_safe)() {}  // It always is.
C_FUNCTION(void, threads_set_callback)
(void* /*loop*/, void* /*data*/) {}  // The threads are OpenMP's.
C_FUNCTION(void, set_timelimit)(double seconds) { wisdom().time_limit = seconds; }
C_FUNCTION(void, forget_wisdom)() { wisdom().forget(); }
C_FUNCTION(void, cleanup)() {
  wisdom().forget();
  wisdom().threads = 1;
  wisdom().time_limit = -1;
}
C_FUNCTION(void, cleanup_threads)() { UNDULA_C_NAME(cleanup)(); }

C_FUNCTION(void, export_wisdom)(void (*write)(char, void*), void* data) {
  for (const char letter : wisdom().exported()) write(letter, data);
}
C_FUNCTION(char*, export_wisdom_to_string)() { return strdup(wisdom().exported().c_str()); }
C_FUNCTION(void, export_wisdom_to_file)(std::FILE* file) {
  std::fputs(wisdom().exported().c_str(), file);
}
C_FUNCTION(int, export_wisdom_to_filename)(const char* name) {
  try {
    undula::write_file(name, {wisdom().exported()});
    return 1;
  } catch (const std::exception&) {
    return 0;
  }
}

C_FUNCTION(int, import_wisdom)(int (*read)(void*), void* data) {
  return wisdom().import([&] { return read(data); }) ? 1 : 0;
}
C_FUNCTION(int, import_wisdom_from_string)(const char* text) {
  return wisdom().import([&] { return *text == '\0' ? EOF : *text++; }) ? 1 : 0;
}
C_FUNCTION(int, import_wisdom_from_file)(std::FILE* file) {
  return wisdom().import([&] { return std::fgetc(file); }) ? 1 : 0;
}
C_FUNCTION(int, import_wisdom_from_filename)(const char* name) {
  const File file(std::fopen(name, "re"), std::fclose);
  return file ? UNDULA_C_NAME(import_wisdom_from_file)(file.get()) : 0;
}
C_FUNCTION(int, import_system_wisdom)() {
  return UNDULA_C_NAME(import_wisdom_from_filename)(sizeof(Real) == 4 ? "/etc/fftw/wisdomf"
                                                                      : "/etc/fftw/wisdom");
}

C_FUNCTION(void, fprint_plan)(const Plan* plan, std::FILE* file) {
  if (!passed_on(UNDULA_C_PREFIX "fprint_plan", plan, file))
    std::fputs(plan->describe().c_str(), file);
}
C_FUNCTION(void, print_plan)(const Plan* plan) { UNDULA_C_NAME(fprint_plan)(plan, stdout); }
C_FUNCTION(char*, sprint_plan)(const Plan* plan) {
  return strdup(Plan::is_ours(plan) ? plan->describe().c_str() : "(fftw)");
}
C_FUNCTION(double, estimate_cost)(const Plan* plan) {
  return Plan::is_ours(plan) ? plan->operations() : 0;
}
C_FUNCTION(double, cost)(const Plan* plan) { return UNDULA_C_NAME(estimate_cost)(plan); }
C_FUNCTION(void, flops)
(const Plan* plan, double* additions, double* multiplications, double* fused) {
  *additions = std::round(0.6 * UNDULA_C_NAME(estimate_cost)(plan));
  *multiplications = std::round(0.4 * UNDULA_C_NAME(estimate_cost)(plan));
  *fused = 0;
}

FORTRAN_SUBROUTINE(init_threads)(int* succeeded) { *succeeded = 1; }
FORTRAN_SUBROUTINE(plan_with_nthreads)(const int* threads) {
  UNDULA_C_NAME(plan_with_nthreads)(*threads);
}
FORTRAN_SUBROUTINE(planner_nthreads)(int* threads) { *threads = wisdom().threads; }
FORTRAN_SUBROUTINE(set_timelimit)(const double* seconds) { wisdom().time_limit = *seconds; }
FORTRAN_SUBROUTINE(forget_wisdom)() { wisdom().forget(); }
FORTRAN_SUBROUTINE(cleanup)() { UNDULA_C_NAME(cleanup)(); }
FORTRAN_SUBROUTINE(cleanup_threads)() { UNDULA_C_NAME(cleanup)(); }
FORTRAN_SUBROUTINE(import_system_wisdom)(int* succeeded) {
  *succeeded = UNDULA_C_NAME(import_system_wisdom)();
}
FORTRAN_SUBROUTINE(export_wisdom)(void (*write)(char*, void*), void* data) {
  for (char letter : wisdom().exported()) write(&letter, data);
}
FORTRAN_SUBROUTINE(import_wisdom)(int* succeeded, void (*read)(int*, void*), void* data) {
  int letter = 0;
  *succeeded = wisdom().import([&] { return read(&letter, data), letter; }) ? 1 : 0;
}
FORTRAN_SUBROUTINE(print_plan)(Plan** plan) { UNDULA_C_NAME(print_plan)(*plan); }
FORTRAN_SUBROUTINE(cost)(double* cost, Plan** plan) { *cost = UNDULA_C_NAME(cost)(*plan); }
FORTRAN_SUBROUTINE(estimate_cost)(double* cost, Plan** plan) {
  *cost = UNDULA_C_NAME(estimate_cost)(*plan);
}
FORTRAN_SUBROUTINE(flops)(Plan** plan, double* additions, double* multiplications, double* fused) {
  UNDULA_C_NAME(flops)(*plan, additions, multiplications, fused);
}
