#pragma once

#include "codegen/builder.hpp"
#include "fdtd/math/yee.hpp"
#include "fdtd/stepper.hpp"
#include "runtime/driver.hpp"

namespace undula::fdtd::gpu {

using codegen::MemoryRef;
using codegen::Place;

// The parameters with which every stepping kernel begins. Of the lattice, a kernel is specialised
// for the precision, the physics, the pitch and the width of a row's number.
class Parameters {
 public:
  // 0 steps stand for half a step in place.
  Parameters(codegen::Builder& builder, const Lattice& lattice, int steps_per_pass);

  // `more` has the kernel's own memories. Its own scalars go at the end.
  static std::vector<runtime::Argument> arguments(const Resident& resident, const Buffer& table,
                                                  const State& from, const State& to,
                                                  const SiteData& sites,
                                                  std::initializer_list<DevicePointer> more = {});

  Place line(int axis, Field field, int which, Value i) const;
  Value map(int store, int axis, Value i) const;

  // The words that hold the rows of `count` cells, and the row of one of them.
  std::vector<Value> row_words(Value cell, int count, Value guard) const;
  Value row_in(std::span<const Value> words, Value x, int count, int which) const;

  // `count` entries of a row of the table.
  std::vector<Value> coefficients(Value row, int first, int count) const;
  Value coefficient(Value row, Value slot) const {
    return load({table_, row * lattice.physics.row_width() + slot});
  }

  // Drives a cell's new field if it is a site, and captures it if it is a probe and `is_owner`.
  Vector visit_site(Field field, Vector values, Value row, int step, Value copy,
                    Value is_owner) const;

  codegen::Builder& builder;
  const Lattice& lattice;
  codegen::Type type;
  int widest;  // The reals in 16 bytes.
  MemoryRef fields_in, fields_out, memory_in, memory_out;
  Value width, height, depth, copy_stride, memory_size, first_site, row_count;

 private:
  MemoryRef rows_, table_, lines_, maps_, drives_, captures_;
  Value line_stride_, first_probe_, copies_;
};

}  // namespace undula::fdtd::gpu
