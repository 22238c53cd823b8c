#include "codegen/builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/error.hpp"

namespace undula::codegen {
namespace {

constexpr int kHashBits = 12;

std::size_t hash_of(const Instruction& instruction) {
  auto hash = std::bit_cast<std::uint64_t>(static_cast<double>(instruction.constant));
  for (const int part :
       {static_cast<int>(instruction.op), instruction.slot, instruction.operands[0],
        instruction.operands[1], instruction.operands[2]}) {
    hash = (std::rotl(hash, 23) + static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15;
  }
  return hash >> (64 - kHashBits);
}

bool same(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.type == b.type && a.operands == b.operands && a.slot == b.slot &&
         a.constant == b.constant;
}

}  // namespace

Variable::Variable(Value first, Range range) {
  Instruction instruction{.op = Op::variable, .type = first.type(), .range = range};
  instruction.operands[0] = first.id;
  declaration_ = first.builder->append(instruction);
}

Value Variable::get() const {
  Instruction instruction{.op = Op::read, .type = declaration_.type()};
  instruction.range = declaration_.range();
  instruction.operands[0] = declaration_.id;
  return declaration_.builder->append(instruction);
}

void Variable::set(Value value) const {
  ensure(value.type() == declaration_.type(), "a variable keeps its type");
  Instruction instruction{.op = Op::assign};
  instruction.operands[0] = declaration_.id;
  instruction.operands[1] = value.id;
  declaration_.builder->append(instruction);
}

Value Variable::exchange(Value value) const {
  const Value held = get();
  set(value);
  return held;
}

Builder::Builder(std::string name, LaunchShape shape) : latest_(1 << kHashBits, kAbsent) {
  kernel_.name = std::move(name);
  kernel_.shape = shape;
}

MemoryRef Builder::memory(std::string name, Space space, Type element, Element stored_as) {
  kernel_.memories.push_back({std::move(name), space, element, stored_as});
  return {static_cast<int>(kernel_.memories.size()) - 1};
}

MemoryRef Builder::shared_memory(Type element, std::int64_t count) {
  auto& bytes = kernel_.shape.shared_bytes;
  bytes = std::max(bytes, count * size_of(element));
  for (int slot = 0; const Memory& known : kernel_.memories) {
    if (known.space == Space::shared && known.element == element) return {slot};
    ++slot;
  }
  return memory(fmt::format("shared{}", kernel_.memories.size()), Space::shared, element);
}

Value Builder::argument(std::string name, Type type, Range range) {
  kernel_.scalars.push_back({std::move(name), type});
  const int slot = static_cast<int>(kernel_.scalars.size()) - 1;
  return append({.op = Op::argument, .type = type, .slot = slot, .range = range});
}

Value Builder::constant(Type type, long double value) {
  Instruction instruction{.op = Op::constant, .type = type, .constant = value == 0 ? 0 : value};
  if (!is_real(type)) {
    instruction.range = {static_cast<std::int64_t>(value), static_cast<std::int64_t>(value)};
  }
  return intern(instruction);
}

Value Builder::thread_index() {
  return make(Op::thread_index, Type::integer, {}, {0, kernel_.shape.threads - 1});
}

Value Builder::group_index() {
  return make(Op::group_index, Type::integer, {}, {0, std::numeric_limits<std::int32_t>::max()});
}

// Nothing, if the guard is known to be false.
std::optional<Instruction> Builder::access(Op op, const Place& place, int width) const {
  ensure(width <= kMaxWidth, "an access is no wider than kMaxWidth");
  Instruction instruction{.op = op, .slot = place.memory.slot, .width = width};
  instruction.type = kernel_.memories[place.memory.slot].element;
  instruction.operands[kIndex] = place.index.id;
  instruction.operands[kOwner] = place.owner.id;
  if (place.guard.present()) {
    const auto known = place.guard.constant();
    if (known == 0) return std::nullopt;
    if (!known) instruction.operands[kGuard] = place.guard.id;
  }
  return instruction;
}

std::vector<Value> Builder::load(const Place& place, int width, Range range) {
  const Type type = kernel_.memories[place.memory.slot].element;
  auto instruction = access(Op::load, place, width);
  std::vector<Value> values(width, constant(type, 0));
  if (!instruction) return values;
  if (instruction->operands[kGuard] != kAbsent) {
    range = {std::min<std::int64_t>(range.low, 0), std::max<std::int64_t>(range.high, 0)};
  }
  instruction->range = range;
  const Value whole = append(*instruction);
  if (width == 1) return {whole};
  for (int i = 0; i < width; ++i) {
    Instruction component{.op = Op::component, .type = type, .slot = i, .range = range};
    component.operands[0] = whole.id;
    values[i] = append(component);
  }
  return values;
}

void Builder::store(const Place& place, std::span<const Value> values) {
  auto instruction = access(Op::store, place, static_cast<int>(values.size()));
  if (!instruction) return;
  for (size_t i = 0; i < values.size(); ++i) {
    ensure(values[i].type() == instruction->type, "a stored value has the memory's type");
    instruction->operands[kData + i] = values[i].id;
  }
  append(*instruction);
}

void Builder::stage(const Place& from, int width, Value shared_index) {
  Instruction instruction = access(Op::stage, {from.memory, from.index}, width).value();
  instruction.operands[kGuard] = from.guard.present() ? from.guard.id : truth(true).id;
  instruction.operands[kData] = shared_index.id;
  append(instruction);
}

Value Builder::draw(const Place& counter, Range range) {
  Instruction instruction = access(Op::draw, {counter.memory, counter.index}, 1).value();
  instruction.range = range;
  return append(instruction);
}

void Builder::act(Op op, const Place& place, Value data) {
  auto instruction = access(op, place, 1);
  if (!instruction) return;
  instruction->operands[kData] = data.id;
  append(*instruction);
}

void Builder::loop(Value count, const std::function<void(Value)>& body, bool rolled) {
  Instruction opening{.op = Op::loop, .type = Type::integer, .range = {0, count.range().high}};
  opening.operands[0] = count.id;
  opening.slot = rolled ? 1 : 0;
  const Value counter = append(opening);
  body(counter);
  close_block(counter);
}

void Builder::repeat(Value count, const std::function<void(Value)>& body, int most_unrolled) {
  const Range range = count.range();
  if (range.low != range.high || range.high > most_unrolled) return loop(count, body, true);
  for (int i = 0; i < range.high; ++i) body(integer(i));
}

void Builder::branch(Value condition, const std::function<void()>& body) {
  if (const auto known = condition.constant()) {
    if (*known != 0) body();
    return;
  }
  Instruction opening{.op = Op::branch};
  opening.operands[0] = condition.id;
  const Value start = append(opening);
  body();
  close_block(start);
}

void Builder::close_block(Value opening) {
  append({.op = Op::end});
  for (int& id : latest_) {
    while (id > opening.id) id = earlier_[id];
  }
}

Kernel Builder::finish() {
  remove_dead_code(kernel_);
  return std::move(kernel_);
}

Value Builder::make(Op op, Type type, std::initializer_list<Value> operands, Range range,
                    int slot) {
  Instruction instruction{.op = op, .type = type, .slot = slot};
  std::transform(operands.begin(), operands.end(), instruction.operands.begin(),
                 [](Value operand) { return operand.id; });
  const Value value = intern(instruction);
  narrow(value, range);
  return value;
}

void Builder::narrow(Value value, Range range) {
  Range& known = kernel_.body[value.id].range;
  known = {std::max(known.low, range.low), std::min(known.high, range.high)};
}

Value Builder::append(const Instruction& instruction) {
  kernel_.body.push_back(instruction);
  return {this, static_cast<int>(kernel_.body.size()) - 1};
}

Value Builder::intern(const Instruction& instruction) {
  int& latest = latest_[hash_of(instruction)];
  for (int id = latest; id != kAbsent; id = earlier_[id]) {
    if (same(at(id), instruction)) return {this, id};
  }
  const Value value = append(instruction);
  earlier_.resize(kernel_.body.size());
  earlier_.back() = std::exchange(latest, value.id);
  return value;
}

}  // namespace undula::codegen
