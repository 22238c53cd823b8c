#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <undula/precision.hpp>
#include <vector>

#include "codegen/ir.hpp"

namespace undula::codegen {

class Builder;

// A symbolic number. Arithmetic on it (arithmetic.hpp) appends instructions to its builder.
struct Value {
  Builder* builder = nullptr;
  int id = kAbsent;

  bool present() const { return id != kAbsent; }
  Op op() const;
  Type type() const;
  Range range() const;
  Value operand(int position) const;
  std::optional<long double> constant() const;
};

struct MemoryRef {
  int slot = kAbsent;
};

// Where a load or store goes. `guard` and `owner` are optional: see ir.hpp.
struct Place {
  MemoryRef memory;
  Value index;
  Value guard{};
  Value owner{};
};

// A number that can be given another value, and so be carried out of a block or round a loop.
class Variable {
 public:
  Variable() = default;
  // For integers, `range` is the caller's promise about all its values.
  explicit Variable(Value first, Range range = {});
  Value get() const;
  void set(Value value) const;
  // Sets it, and gives what it held.
  Value exchange(Value value) const;

 private:
  Value declaration_;
};

constexpr Type real_type(Precision precision) {
  return precision == Precision::float32 ? Type::float32 : Type::float64;
}

// Records a kernel while ordinary C++ runs. Equal pure instructions are made once.
class Builder {
 public:
  explicit Builder(std::string name, LaunchShape shape = {});
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  MemoryRef memory(std::string name, Space space, Type element,
                   Element stored_as = Element::native);
  MemoryRef shared_memory(Type element, std::int64_t count);
  Value argument(std::string name, Type type, Range range = {});

  Value constant(Type type, long double value);
  Value integer(std::int64_t value) { return constant(Type::integer, value); }
  Value truth(bool value) { return constant(Type::boolean, value ? 1 : 0); }
  Value thread_index();
  Value group_index();

  // For integers, `range` is the caller's promise about what the memory holds.
  std::vector<Value> load(const Place& place, int width, Range range = {});
  void store(const Place& place, std::span<const Value> values);
  // Up to 16 bytes, on devices with `stages_loads`.
  void stage(const Place& from, int width, Value shared_index);
  void close_stages() { append({.op = Op::close_stages}); }
  void finish_stages(int pending) { append({.op = Op::finish_stages, .slot = pending}); }
  void prefetch(const Place& place, Value bytes) { act(Op::prefetch, place, bytes); }
  Value draw(const Place& counter, Range range);
  void signal(const Place& counter) { act(Op::signal, counter, {}); }
  void await(const Place& counter, Value count) { act(Op::await, counter, count); }
  void barrier() { append({.op = Op::barrier}); }
  void cluster_arrive() { append({.op = Op::cluster_arrive}); }
  void cluster_wait() { append({.op = Op::cluster_wait}); }

  // Values made inside a block cannot be used after it.
  void loop(Value count, const std::function<void(Value)>& body, bool rolled = false);
  // A rolled loop, or none if the count is known to be at most `most_unrolled`.
  void repeat(Value count, const std::function<void(Value)>& body, int most_unrolled = 1);
  void branch(Value condition, const std::function<void()>& body);

  Kernel finish();

  // For the simplifier: a pure instruction exactly as given. `range` narrows what is known of it.
  Value make(Op op, Type type, std::initializer_list<Value> operands, Range range = {},
             int slot = 0);
  void narrow(Value value, Range range);
  const Instruction& at(int id) const { return kernel_.body[id]; }

 private:
  friend class Variable;
  Value append(const Instruction& instruction);
  Value intern(const Instruction& instruction);
  std::optional<Instruction> access(Op op, const Place& place, int width) const;
  void act(Op op, const Place& place, Value data);
  void close_block(Value opening);

  Kernel kernel_;
  // The pure instructions in scope, by hash: the latest with each, and the one before each.
  std::vector<int> latest_, earlier_;
};

inline Value load(const Place& place, Range range = {}) {
  return place.index.builder->load(place, 1, range)[0];
}
inline void store(const Place& place, Value value) { value.builder->store(place, {&value, 1}); }

inline Op Value::op() const { return builder->at(id).op; }
inline Type Value::type() const { return builder->at(id).type; }
inline Range Value::range() const { return builder->at(id).range; }
inline Value Value::operand(int position) const {
  return {builder, builder->at(id).operands[position]};
}
inline std::optional<long double> Value::constant() const {
  if (op() != Op::constant) return std::nullopt;
  return builder->at(id).constant;
}

}  // namespace undula::codegen
