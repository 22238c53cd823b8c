#include "cufft/plan.hpp"

undula::Device undula::compat::cufft::current_device() { return Device("cuda:current"); }
