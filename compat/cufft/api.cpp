#include <limits>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "call_count.hpp"
#include "cufft/plan.hpp"

using namespace undula;
using namespace undula::compat::cufft;

namespace {

compat::CallCount calls("libundula_cufft");

struct Entry {
  std::optional<Plan> plan;
  bool allocates = true;
  std::optional<Buffer> own_work;
  void* work = nullptr;
  void* stream = nullptr;
};

class Handles {
 public:
  // Programs destroy plans in their destructors, so this never goes.
  static Handles& all() {
    static auto* const handles = new Handles;
    return *handles;
  }

  int add() {
    const std::unique_lock lock(mutex_);
    do {
      last_ = last_ == std::numeric_limits<int>::max() ? kFirst : last_ + 1;
    } while (!entries_.try_emplace(last_).second);
    return last_;
  }

  Entry& operator[](int handle) {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(handle);
    insist(found != entries_.end(), kInvalidPlan);
    return found->second;
  }

  void remove(int handle) {
    std::unique_lock lock(mutex_);
    const auto removed = entries_.extract(handle);
    lock.unlock();  // Freeing it waits for the GPU.
    insist(!removed.empty(), kInvalidPlan);
  }

 private:
  static constexpr int kFirst = 1 << 20;  // Far from the handles of a cuFFT in the same process.
  std::shared_mutex mutex_;
  std::map<int, Entry> entries_;
  int last_ = kFirst;
};

// A status cannot tell the cause, so a failure of the device is printed too.
template <class Work>
Status guarded(const Work& work, Status if_invalid = kInvalidValue,
               Status if_failed = kSetupFailed) noexcept {
  try {
    work();
    return kSuccess;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::invalid_input) return if_invalid;
    if (error.kind() == ErrorKind::out_of_memory) return kAllocationFailed;
    std::fprintf(stderr, "libundula_cufft: %s\n", error.what());
    return error.kind() == ErrorKind::device ? if_failed : kInternalError;
  } catch (const std::bad_alloc&) {
    return kAllocationFailed;
  } catch (const std::exception&) {
    return kInternalError;
  }
}

template <class T>
T& present(T* pointer) {
  insist(pointer != nullptr, kInvalidValue);
  return *pointer;
}

template <class Integer>
Problem many(int rank, const Integer* sizes, const Integer* inembed, Integer istride, Integer idist,
             const Integer* onembed, Integer ostride, Integer odist, Type type, Integer batch) {
  insist(1 <= rank && rank <= 3, kInvalidSize);
  const auto listed = [&](const Integer* items) {
    return std::vector<std::int64_t>(items, items + (items == nullptr ? 0 : rank));
  };
  return {type,
          listed(&present(sizes)),
          batch,
          {listed(inembed), istride, idist},
          {listed(onembed), ostride, odist}};
}

// Each takes a function that gives the problem, so that its refusals are caught too.
template <class Describe>
Status make(int handle, size_t* work_bytes, const Describe& describe) {
  return guarded(
      [&] {
        Entry& entry = Handles::all()[handle];
        insist(!entry.plan, kInvalidPlan);
        const Plan plan(describe());
        if (entry.allocates && plan.work_bytes() > 0)
          entry.work = entry.own_work.emplace(plan.device(), plan.work_bytes()).pointer().memory;
        entry.plan = plan;
        if (work_bytes != nullptr) *work_bytes = plan.work_bytes();
        calls.add_plan();
      },
      kNotSupported);
}

template <class Describe>
Status create_and_make(int* handle, const Describe& describe) {
  int made = 0;
  Status status = guarded([&] { present(handle) = made = Handles::all().add(); });
  if (status == kSuccess) status = make(made, nullptr, describe);
  if (status != kSuccess && made != 0) guarded([&] { Handles::all().remove(made); });
  return status;
}

template <class Describe>
Status measure(std::optional<int> handle, size_t* work_bytes, const Describe& describe) {
  return guarded(
      [&] {
        if (handle) Handles::all()[*handle];
        present(work_bytes) = Plan(describe()).work_bytes();
      },
      kNotSupported);
}

Status execute(int handle, void* in, void* out, int direction, int cufft_type = 0) {
  return guarded(
      [&] {
        const Entry& entry = Handles::all()[handle];
        insist(entry.plan && (cufft_type == 0 || entry.plan->type() == Type::of_cufft(cufft_type)),
               kInvalidPlan);
        entry.plan->execute(in, out, direction, entry.work, entry.stream);
        calls.add_execution();
      },
      kInvalidValue, kExecutionFailed);
}

}  // namespace

#define CUFFT(name) extern "C" __attribute__((visibility("default"))) Status cufft##name

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MAKERS(prefix, suffix, problem, ...)                              \
  CUFFT(prefix##MakePlan##suffix)(int plan, __VA_ARGS__, size_t* bytes) { \
    return make(plan, bytes, [&] { return problem; });                    \
  }                                                                       \
  CUFFT(prefix##GetSize##suffix)(int plan, __VA_ARGS__, size_t* bytes) {  \
    return measure(plan, bytes, [&] { return problem; });                 \
  }
#define PLANNERS(suffix, problem, ...)                     \
  MAKERS(, suffix, problem, __VA_ARGS__)                   \
  CUFFT(Plan##suffix)(int* plan, __VA_ARGS__) {            \
    return create_and_make(plan, [&] { return problem; }); \
  }                                                        \
  CUFFT(Estimate##suffix)(__VA_ARGS__, size_t* bytes) {    \
    return measure({}, bytes, [&] { return problem; });    \
  }
#define LAYOUTS(Int)                                                                            \
  int rank, Int *n, Int *inembed, Int istride, Int idist, Int *onembed, Int ostride, Int odist, \
      int type, Int batch
#define MANY(type) many(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch)
// NOLINTEND(bugprone-macro-parentheses)

PLANNERS(1d, (Problem{Type::of_cufft(type), {nx}, batch}), int nx, int type, int batch)
PLANNERS(2d, (Problem{Type::of_cufft(type), {nx, ny}}), int nx, int ny, int type)
PLANNERS(3d, (Problem{Type::of_cufft(type), {nx, ny, nz}}), int nx, int ny, int nz, int type)
PLANNERS(Many, MANY(Type::of_cufft(type)), LAYOUTS(int))
MAKERS(, Many64, MANY(Type::of_cufft(type)), LAYOUTS(long long))

CUFFT(XtMakePlanMany)
(int plan, int rank, long long* n, long long* inembed, long long istride, long long idist,
 int input, long long* onembed, long long ostride, long long odist, int output, long long batch,
 size_t* bytes, int execution) {
  return make(plan, bytes, [&] { return MANY(Type::of_cuda(input, output, execution)); });
}
CUFFT(XtGetSizeMany)
(int plan, int rank, long long* n, long long* inembed, long long istride, long long idist,
 int input, long long* onembed, long long ostride, long long odist, int output, long long batch,
 size_t* bytes, int execution) {
  return measure(plan, bytes, [&] { return MANY(Type::of_cuda(input, output, execution)); });
}

CUFFT(Create)(int* plan) {
  return guarded([&] { present(plan) = Handles::all().add(); });
}
CUFFT(Destroy)(int plan) {
  return guarded([&] { Handles::all().remove(plan); });
}
CUFFT(SetStream)(int plan, void* stream) {
  return guarded([&] { Handles::all()[plan].stream = stream; });
}
CUFFT(SetAutoAllocation)(int plan, int allocates) {
  return guarded([&] { Handles::all()[plan].allocates = allocates != 0; });
}
CUFFT(SetWorkArea)(int plan, void* work) {
  return guarded([&] {
    Entry& entry = Handles::all()[plan];
    entry.own_work.reset();
    entry.work = work;
  });
}
CUFFT(GetSize)(int plan, size_t* bytes) {
  return guarded([&] {
    const Entry& entry = Handles::all()[plan];
    insist(entry.plan.has_value(), kInvalidPlan);
    present(bytes) = entry.plan->work_bytes();
  });
}

CUFFT(ExecC2C)(int plan, void* in, void* out, int direction) {
  return execute(plan, in, out, direction, 0x29);
}
CUFFT(ExecR2C)(int plan, void* in, void* out) { return execute(plan, in, out, 0, 0x2a); }
CUFFT(ExecC2R)(int plan, void* in, void* out) { return execute(plan, in, out, 0, 0x2c); }
CUFFT(ExecZ2Z)(int plan, void* in, void* out, int direction) {
  return execute(plan, in, out, direction, 0x69);
}
CUFFT(ExecD2Z)(int plan, void* in, void* out) { return execute(plan, in, out, 0, 0x6a); }
CUFFT(ExecZ2D)(int plan, void* in, void* out) { return execute(plan, in, out, 0, 0x6c); }
CUFFT(XtExec)(int plan, void* in, void* out, int direction) {
  return execute(plan, in, out, direction);
}

// The version of the interface, 12.0.0.
CUFFT(GetVersion)(int* version) {
  return guarded([&] { present(version) = 12000; });
}
CUFFT(GetProperty)(int which, int* value) {
  return guarded([&] {
    insist(0 <= which && which <= 2, kInvalidType);
    present(value) = which == 0 ? 12 : 0;
  });
}

// Several GPUs, callbacks, properties and policies. They must not reach cuFFT with our handles.
#define UNSUPPORTED(name) \
  CUFFT(name)() { return kNotSupported; }
UNSUPPORTED(GetPlanPropertyInt64)
UNSUPPORTED(ResetPlanProperty)
UNSUPPORTED(SetPlanPropertyInt64)
UNSUPPORTED(XtClearCallback)
UNSUPPORTED(XtExecDescriptor)
UNSUPPORTED(XtExecDescriptorC2C)
UNSUPPORTED(XtExecDescriptorC2R)
UNSUPPORTED(XtExecDescriptorD2Z)
UNSUPPORTED(XtExecDescriptorR2C)
UNSUPPORTED(XtExecDescriptorZ2D)
UNSUPPORTED(XtExecDescriptorZ2Z)
UNSUPPORTED(XtFree)
UNSUPPORTED(XtMakePlanGuru64)
UNSUPPORTED(XtMalloc)
UNSUPPORTED(XtMemcpy)
UNSUPPORTED(XtQueryPlan)
UNSUPPORTED(XtSetCallback)
UNSUPPORTED(XtSetCallbackSharedSize)
UNSUPPORTED(XtSetGPUs)
UNSUPPORTED(XtSetJITCallback)
UNSUPPORTED(XtSetWorkArea)
UNSUPPORTED(XtSetWorkAreaPolicy)
