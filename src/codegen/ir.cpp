#include "codegen/ir.hpp"

#include <algorithm>

namespace undula::codegen {

void remove_dead_code(Kernel& kernel) {
  auto& body = kernel.body;
  std::vector<bool> live(body.size());
  for (size_t i = body.size(); i-- > 0;) {
    if (!is_pure(body[i].op) && body[i].op != Op::load && body[i].op != Op::read) live[i] = true;
    if (!live[i]) continue;
    for (const int operand : body[i].operands) {
      if (operand != kAbsent) live[operand] = true;
    }
  }
  std::vector<int> moved_to(body.size());
  int kept = 0;
  for (size_t i = 0; i < body.size(); ++i) {
    if (!live[i]) continue;
    for (int& operand : body[i].operands) {
      if (operand != kAbsent) operand = moved_to[operand];
    }
    moved_to[i] = kept;
    body[kept++] = body[i];
  }
  body.resize(kept);
}

int count_arithmetic(const Kernel& kernel) {
  return static_cast<int>(std::count_if(kernel.body.begin(), kernel.body.end(), [](const auto& i) {
    return is_real(i.type) && (i.op == Op::add || i.op == Op::multiply || i.op == Op::fma);
  }));
}

}  // namespace undula::codegen
