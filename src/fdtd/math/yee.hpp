#pragma once

#include <array>
#include <functional>
#include <span>

#include "codegen/arithmetic.hpp"
#include "fdtd/physics.hpp"

// The Yee update, once for every back end. H is held as eta0 H, and slopes include c dt, so that
// both halves of a step in vacuum are  field += curl  or  field -= curl.
//
// A term that one kernel leaves out is exactly zero or one in another, and no product is left for a
// later sum to absorb. So all kernels give the same bits.
namespace undula::fdtd {

using codegen::load;
using codegen::store;
using codegen::Value;
using Vector = std::array<Value, 3>;

// [a][k] is the change along axis a of component a + 1 + k of the other field.
using Differences = std::array<std::array<Value, 2>, 3>;

// `beside(a, c)` is component c of the other field in the next cell along a (for H) or the one
// before (for E).
Differences differences(Field field, const Vector& other,
                        const std::function<Value(int axis, int component)>& beside);

Vector curl(const Differences& differences, const Vector& slopes);

// The convolution of the absorber along one axis (Roden and Gedney, 2000):
// psi joins the derivative, and then  psi <- decay psi + gain difference.
void absorb(int axis, const Differences& differences, Value decay, Value gain,
            std::span<Value, 2> psi, Vector& curl);

// Takes one pole's current from the curl and advances its state, of one or two numbers, from the
// field before the step. It has twice as many coefficients: see coefficients.cpp.
void polarize(Value field, std::span<const Value> coefficients, std::span<Value> state,
              Value& curl);

// Ampere's law, E <- decay E + gain curl H, and Faraday's, H <- decay H - gain curl E.
// `coefficient(i)` is entry i of the cell's row of the table.
Vector advance(Field field, const Physics& physics, const Vector& before, const Vector& curl,
               const std::function<Value(int)>& coefficient);

}  // namespace undula::fdtd
