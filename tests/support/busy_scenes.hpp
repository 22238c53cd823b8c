#pragma once

#include <undula/fdtd.hpp>

// Small scenes that use much of the solver at once.
namespace undula::test {

enum class Contents { bare, smooth, everything, periodic, flat, many_materials };

// Sources everywhere fill the grid within a few steps.
fdtd::Scene busy_scene(Contents contents, const fdtd::Point& cells,
                       Precision precision = Precision::float32);

struct Trial {
  const char* name;
  Contents contents;
  fdtd::Point cells;
  Precision precision = Precision::float32;
};

inline const std::vector<Trial> kTrials{
    {"bare", Contents::bare, {37, 21, 19}},
    {"smooth", Contents::smooth, {42, 23, 17}},
    {"everything", Contents::everything, {29, 19, 18}},
    {"double", Contents::everything, {21, 14, 13}, Precision::float64},
    {"periodic", Contents::periodic, {26, 13, 24}},
    {"flat", Contents::flat, {150, 0, 23}},
    {"many", Contents::many_materials, {45, 43, 41}}};

}  // namespace undula::test
