#include "support/fixtures.hpp"

// PoCL loses 16 bytes when it first compiles. The endurance tests find what we leave with it.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
  return "leak:libpocl";
}

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  const undula::test::FreshCache cache;  // No test reads or fills the user's own.
  return RUN_ALL_TESTS();
}
