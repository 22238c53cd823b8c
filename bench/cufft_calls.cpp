// Times calls of libundula_cufft.so beside those of the C++ interface, with their cost on the host.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <undula/fft.hpp>

extern "C" {
int cufftPlan1d(int* plan, int length, int type, int batch);
int cufftExecC2C(int plan, void* in, void* out, int direction);
}

int main() try {
  using namespace undula;
  const Device device("cuda");
  for (const auto& size :
       {std::array{64, 1}, {4096, 16}, {1000, 4096}, {1 << 20, 1}, {65536, 256}}) {
    const std::vector<std::byte> zeros(size_t{8} * size[0] * size[1]);
    const Buffer in(device, zeros);
    const Buffer out(device, zeros);
    const fft::Plan plan({.shape = {size[1], size[0]}, .axes = {{1}}}, device);
    int handle = 0;
    int status = cufftPlan1d(&handle, size[0], 0x29, size[1]);
    std::array<std::vector<double>, 2> seconds;
    for (int turn = 0; turn < 22; ++turn) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < 200; ++call) {
        if (turn % 2 == 0) {
          plan.execute(in.pointer(), out.pointer());
        } else {
          status |= cufftExecC2C(handle, in.pointer().memory, out.pointer().memory, -1);
        }
      }
      synchronize(device);
      seconds.at(turn % 2).push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / 200);
    }
    if (status != 0) throw std::runtime_error("a call failed");
    for (auto& own : seconds) std::ranges::sort(own);
    fmt::print("{:>5} x {:<8} C++ {:8.2f} us; Exec takes {:.3f} times that\n", size[1], size[0],
               1e6 * seconds[0][5], seconds[1][5] / seconds[0][5]);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
