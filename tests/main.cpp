#include "support/fixtures.hpp"

// PoCL leaks when it compiles. This hides our own leaks of OpenCL objects too, which the endurance
// tests look for only on a GPU.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
  return "leak:libpocl";
}

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  const undula::test::FreshCache cache;  // No test reads or fills the user's own.
  return RUN_ALL_TESTS();
}
