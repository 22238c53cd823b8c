#include "support/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <deque>

#include "core/elements.hpp"

namespace undula::test {
namespace {

using codegen::Instruction;
using codegen::kAbsent;
using codegen::Op;
using codegen::Type;

template <class... Args>
void expect(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) fail(ErrorKind::internal, message, std::forward<Args>(args)...);
}

double real(Word word) { return std::bit_cast<double>(word); }

Word rounded(Type type, auto value) {
  return std::bit_cast<Word>(type == Type::float32 ? static_cast<double>(static_cast<float>(value))
                                                   : static_cast<double>(value));
}

// The rough ones err about as much as a GPU's.
double function(int which, double x) {
  using codegen::Function;
  const auto rough = [](double exact) { return std::rint(exact * 0x1p21) * 0x1p-21; };
  switch (static_cast<Function>(which)) {
    case Function::sqrt: return std::sqrt(x);
    case Function::rint: return std::rint(x);
    case Function::exp: return std::exp(x);
    case Function::log: return std::log(x);
    case Function::expm1: return std::expm1(x);
    case Function::log1p: return std::log1p(x);
    case Function::acos: return std::acos(x);
    case Function::rough_cos: return rough(std::cos(x));
    default: return rough(std::sin(x));
  }
}

class Cluster {
 public:
  Cluster(const codegen::Kernel& kernel, std::span<const Region> regions,
          std::span<const Word> scalars, std::int64_t number, News& news)
      : kernel_(kernel),
        news_(news),
        regions_(regions),
        scalars_(scalars),
        count_(kernel.shape.threads * kernel.shape.cluster),
        values_(kernel.body.size()),
        shared_(kernel.shape.cluster, std::vector<std::byte>(kernel.shape.shared_bytes)),
        histories_(kernel.shape.cluster, RaceDetector(kernel.shape.shared_bytes)),
        now_{{.cluster = static_cast<int>(number)}} {}

  void run() {
    std::vector<int> everyone(count_);
    for (int t = 0; t < count_; ++t) everyone[t] = t;
    run_block(0, everyone);
    expect(now_.arrivals == now_.waits, "the cluster ends between an arrival and its wait");
    expect(last_remote_ < now_.waits, "a group may end while another uses its memory");
  }

 private:
  // Returns the position of the block's end.
  size_t run_block(size_t first, const std::vector<int>& active) {
    size_t id = first;
    for (; id < kernel_.body.size() && kernel_.body[id].op != Op::end; ++id) {
      const Instruction& instruction = kernel_.body[id];
      switch (instruction.op) {
        case Op::loop:
        case Op::branch: id = run_nested(id, active); break;
        case Op::barrier:
        case Op::cluster_arrive:
        case Op::cluster_wait: synchronize(instruction.op, active); break;
        case Op::assign:
          for (const int t : active) {
            values_[instruction.operands[0]][t] =
                checked(kernel_.body[instruction.operands[0]], operand(instruction, 1, t));
          }
          break;
        case Op::stage:
        case Op::close_stages:
        case Op::finish_stages:
          for (const int t : active) stage(instruction, t);
          break;
        case Op::load:
        case Op::store:
        case Op::prefetch:
        case Op::draw:
        case Op::signal:
        case Op::await:
          if (instruction.op == Op::load || instruction.op == Op::draw)
            values_[id].assign(size_t{1} * count_ * instruction.width, 0);
          for (const int t : active) access(instruction, t, values_[id]);
          break;
        default: compute(instruction, active, values_[id]);
      }
    }
    return id;
  }

  [[gnu::flatten]] void compute(const Instruction& given, const std::vector<int>& active,
                                std::vector<Word>& results) const {
    const Instruction instruction = given;  // No result can alias a copy.
    results.resize(count_);
    for (const int t : active) results[t] = checked(instruction, evaluate(instruction, t));
  }

  size_t run_nested(size_t id, std::vector<int> active) {
    const Instruction& opening = kernel_.body[id];
    for (Word round = 0;; ++round) {
      std::erase_if(active, [&](int t) { return operand(opening, 0, t) <= round; });
      values_[id].assign(count_, round);
      const size_t end = run_block(id + 1, active);
      if (active.empty()) return end;
    }
  }

  void synchronize(Op op, const std::vector<int>& active) {
    if (active.empty()) return;
    expect(std::ssize(active) == count_, "only some threads reach a barrier");
    heard_ = awaited_;
    now_.heard = &heard_;
    ++(op == Op::barrier ? now_.barriers : op == Op::cluster_arrive ? now_.arrivals : now_.waits);
    expect(now_.waits <= now_.arrivals && now_.arrivals <= now_.waits + 1,
           "arrivals and waits do not alternate");
  }

  Word operand(const Instruction& instruction, int position, int t) const {
    return values_[instruction.operands[position]][t];
  }

  static Word checked(const Instruction& instruction, Word value) {
    expect(instruction.type != Type::integer ||
               (instruction.range.low <= value && value <= instruction.range.high),
           "the integer {} is outside its range [{}, {}]", value, instruction.range.low,
           instruction.range.high);
    return value;
  }

  Word evaluate(const Instruction& i, int t) const {
    const auto at = [&](int position) { return operand(i, position, t); };
    const bool is_real = codegen::is_real(i.type);
    const auto given = [&] { return kernel_.body[i.operands[0]].type; };
    const auto is_less = [&] {
      return codegen::is_real(given()) ? real(at(0)) < real(at(1)) : at(0) < at(1);
    };
    switch (i.op) {
      case Op::constant: return is_real ? rounded(i.type, i.constant) : i.range.low;
      case Op::argument: return scalars_[i.slot];
      case Op::thread_index: return t % kernel_.shape.threads;
      case Op::group_index: return now_.cluster * kernel_.shape.cluster + t / kernel_.shape.threads;
      case Op::add:
        if (i.type == Type::word) return static_cast<std::uint32_t>(at(0) + at(1));
        return is_real ? rounded(i.type, real(at(0)) + real(at(1))) : at(0) + at(1);
      case Op::multiply:
        return is_real ? rounded(i.type, real(at(0)) * real(at(1))) : at(0) * at(1);
      case Op::negate: return rounded(i.type, -real(at(0)));
      case Op::fma: return rounded(i.type, std::fma(real(at(0)), real(at(1)), real(at(2))));
      case Op::divide: return is_real ? rounded(i.type, real(at(0)) / real(at(1))) : at(0) / at(1);
      case Op::minimum: return is_less() ? at(0) : at(1);
      case Op::function: return rounded(i.type, function(i.slot, real(at(0))));
      case Op::exclusive_or: return at(0) ^ at(1);
      case Op::rotate: return std::rotl(static_cast<std::uint32_t>(at(0)), static_cast<int>(at(1)));
      case Op::hypot: return rounded(i.type, std::hypot(real(at(0)), real(at(1))));
      case Op::less: return is_less() ? 1 : 0;
      case Op::equal: return at(0) == at(1) ? 1 : 0;
      case Op::both: return at(0) & at(1);
      case Op::select: return at(0) != 0 ? at(1) : at(2);
      case Op::convert:
        if (!is_real) return static_cast<std::uint32_t>(at(0));
        if (given() == Type::word) return rounded(i.type, static_cast<std::int32_t>(at(0)));
        return codegen::is_real(given()) ? rounded(i.type, real(at(0))) : rounded(i.type, at(0));
      case Op::extract: return at(0) >> at(1) & at(2);
      default: return values_[i.operands[0]][size_t{1} * i.slot * count_ + t];
    }
  }

  [[gnu::flatten]] void access(const Instruction& i, int t, std::vector<Word>& loaded) {
    if (i.operands[codegen::kGuard] != kAbsent && operand(i, codegen::kGuard, t) == 0) return;
    now_.group = t / kernel_.shape.threads;
    now_.thread = t % kernel_.shape.threads;
    const codegen::Memory& memory = kernel_.memories[i.slot];
    const bool is_shared = memory.space == codegen::Space::shared;
    const Region region = is_shared ? shared_region(i, t) : regions_[i.slot];
    const bool is_narrow = memory.stored_as != Element::native;
    const int size = is_narrow ? element_bytes(memory.stored_as, {}) : codegen::size_of(i.type);
    const Word bytes = i.op == Op::prefetch ? operand(i, codegen::kData, t) : Word{size} * i.width;
    const Word offset = region.offset + operand(i, codegen::kIndex, t) * size;
    expect(0 <= offset && offset + bytes <= region.bytes, "out of bounds: byte {} of {} in {}",
           offset, region.bytes, memory.name);
    if (i.op == Op::prefetch) return;
    expect(offset % bytes == 0, "misaligned: byte {} of {}", offset, memory.name);
    if (i.op >= Op::draw && i.op <= Op::await) return count(i, t, region.start + offset, loaded);
    const bool writes = i.op == Op::store;
    expect(writes || !is_shared || region.history->was_written(offset),
           "byte {} of shared memory is read but was never written", offset);
    expect(!writes || memory.space != codegen::Space::table, "a table is written");
    if (is_narrow) {
      if (writes)
        return encode(memory.stored_as, static_cast<float>(real(operand(i, codegen::kData, t))),
                      region.start + offset);
      loaded[t] = rounded(i.type, decode(memory.stored_as, region.start + offset));
      return;
    }
    region.history->touch(offset, bytes, writes, now_);
    for (int part = 0; part < i.width; ++part) {
      std::byte* const place = region.start + offset + Word{part} * size;
      float single = 0;
      Word word = writes ? operand(i, codegen::kData + part, t) : 0;
      if (writes) single = static_cast<float>(real(word));
      void* const held = i.type == Type::float32 ? static_cast<void*>(&single) : &word;
      std::memcpy(writes ? place : held, writes ? held : place, size);
      if (!writes)
        loaded[size_t{1} * part * count_ + t] =
            i.type == Type::float32 ? rounded(i.type, single) : checked(i, word);
    }
  }

  // Until a stage is finished, its place in shared memory holds NaN.
  void stage(const Instruction& i, int t) {
    now_.group = t / kernel_.shape.threads;
    now_.thread = t % kernel_.shape.threads;
    const auto put = [&](const Staged& staged) {
      histories_[now_.group].touch(staged.offset, std::ssize(staged.bytes), true, now_);
      std::ranges::copy(staged.bytes, shared_[now_.group].begin() + staged.offset);
    };
    auto& batches = staged_.try_emplace(t, 1).first->second;
    if (i.op == Op::close_stages) {
      batches.emplace_back();
    } else if (i.op == Op::finish_stages) {
      for (; std::ssize(batches) > i.slot + 1; batches.pop_front()) {
        std::ranges::for_each(batches.front(), put);
      }
    } else {
      const Word size = codegen::size_of(i.type);
      const Word bytes = size * i.width;
      ignored_.resize(size_t{1} * count_ * codegen::kMaxWidth);
      access(i, t, ignored_);
      Staged staged{operand(i, codegen::kData, t) * size,
                    std::vector<std::byte>(bytes, std::byte{0xff})};
      expect(staged.offset % bytes == 0 && 0 <= staged.offset &&
                 staged.offset + bytes <= kernel_.shape.shared_bytes,
             "out of bounds or misaligned: a stage to byte {}", staged.offset);
      put(staged);
      std::ranges::fill(staged.bytes, std::byte{0});
      if (operand(i, codegen::kGuard, t) != 0) {
        const Region& from = regions_[i.slot];
        std::copy_n(from.start + from.offset + operand(i, codegen::kIndex, t) * size, bytes,
                    staged.bytes.begin());
      }
      batches.back().push_back(std::move(staged));
    }
  }

  // Clusters run one after another, so what has not happened yet never will.
  void count(const Instruction& i, int t, std::byte* place, std::vector<Word>& drawn) {
    const auto merge = [](std::vector<int>& known, const std::vector<int>& more) {
      known.resize(std::max(known.size(), more.size()));
      for (size_t c = 0; c < more.size(); ++c) known[c] = std::max(known[c], more[c]);
    };
    Word counter = 0;
    std::memcpy(&counter, place, sizeof counter);
    if (i.op == Op::await) {
      expect(counter >= operand(i, codegen::kData, t),
             "a group waits for one that may never start");
      return merge(awaited_, news_[place]);
    }
    if (i.op == Op::draw) {
      drawn[t] = checked(i, counter);
    } else {
      std::vector<int> own(now_.cluster + 1);
      own.back() = now_.barriers;
      merge(own, heard_);
      merge(news_[place], own);
    }
    ++counter;
    std::memcpy(place, &counter, sizeof counter);
  }

  Region shared_region(const Instruction& i, int t) {
    const Word owner =
        i.operands[codegen::kOwner] == kAbsent ? now_.group : operand(i, codegen::kOwner, t);
    expect(0 <= owner && owner < kernel_.shape.cluster, "out of bounds: group {} of the cluster",
           owner);
    if (owner != now_.group) {
      expect(now_.waits > 0, "a group may not have started when another uses its memory");
      last_remote_ = now_.arrivals;
    }
    return {shared_[owner].data(), kernel_.shape.shared_bytes, 0, &histories_[owner]};
  }

  struct Staged {
    Word offset;
    std::vector<std::byte> bytes;
  };
  std::map<int, std::deque<std::vector<Staged>>> staged_;  // Each thread's batches.
  std::vector<Word> ignored_;
  const codegen::Kernel& kernel_;
  News& news_;
  std::vector<int> heard_, awaited_;  // What a thread has awaited, all have heard after a barrier.
  std::span<const Region> regions_;
  std::span<const Word> scalars_;
  int count_;
  std::vector<std::vector<Word>> values_;  // Of each instruction, for each thread.
  std::vector<std::vector<std::byte>> shared_;
  std::vector<RaceDetector> histories_;
  Moment now_;
  int last_remote_ = -1;  // The arrivals before the latest use of another group's memory.
};

}  // namespace

void interpret(const codegen::Kernel& kernel, std::span<const Region> regions,
               std::span<const Word> scalars, std::int64_t cluster, News& news) {
  Cluster(kernel, regions, scalars, cluster, news).run();
}

}  // namespace undula::test
