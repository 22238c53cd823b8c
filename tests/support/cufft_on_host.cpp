// With this, cuFFT's interface works on the host's memory, and can be tested without a GPU.
#include "cufft/plan.hpp"

undula::Device undula::compat::cufft::current_device() { return Device("cpu"); }
