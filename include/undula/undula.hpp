#pragma once

#include <undula/device.hpp>
#include <undula/distributed.hpp>
#include <undula/error.hpp>
#include <undula/fdtd.hpp>
#include <undula/fft.hpp>
#include <undula/network.hpp>
#include <undula/precision.hpp>
#include <undula/radar.hpp>
#include <undula/transform.hpp>
