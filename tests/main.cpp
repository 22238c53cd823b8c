#include "support/fixtures.hpp"

int main(int count, char** arguments) {
  testing::InitGoogleMock(&count, arguments);
  const undula::test::FreshCache cache;  // No test reads or fills the user's own.
  return RUN_ALL_TESTS();
}
