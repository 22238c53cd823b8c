#pragma once

#include <nanobind/nanobind.h>

namespace undula {

void add_fdtd(nanobind::module_& module);

}  // namespace undula
