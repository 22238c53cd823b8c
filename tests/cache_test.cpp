#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "runtime/disk_cache.hpp"
#include "support/fixtures.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

namespace fs = std::filesystem;
using runtime::cache_read;
using runtime::cache_write;
using runtime::Shelf;

void flip_byte(const fs::path& path, std::streamoff position) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(position).get();
  file.seekp(position).put(static_cast<char>(byte ^ 1));
}

TEST(DiskCache, ReadsAnyDamagedEntryAsMissing) {
  const FreshCache cache;
  ASSERT_TRUE(cache_write(Shelf::plans, "key", "value"));
  const fs::path entry = cache.entries().at(0);
  const auto size = static_cast<std::streamoff>(fs::file_size(entry));
  for (std::streamoff position = 0; position < size; ++position) {
    flip_byte(entry, position);
    EXPECT_EQ(cache_read(Shelf::plans, "key"), std::nullopt) << position;
    flip_byte(entry, position);
  }
  EXPECT_EQ(cache_read(Shelf::plans, "key"), "value");
  for (std::streamoff length = size - 1; length >= 0; --length) {
    fs::resize_file(entry, length);
    EXPECT_EQ(cache_read(Shelf::plans, "key"), std::nullopt) << length;
  }
}

TEST(DiskCache, DropsWhatWasUsedLongestAgoAndNoOneElsesFiles) {
  const FreshCache cache;
  for (const char* key : {"a", "b", "c"}) cache_write(Shelf::kernels, key, std::string(10000, 'x'));
  std::ofstream(cache.path() / "kernels" / "notes.txt") << std::string(50000, 'x');
  for (const fs::path& entry : cache.entries()) {
    fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  EXPECT_TRUE(cache_read(Shelf::kernels, "a"));
  runtime::cache_trim(Shelf::kernels, 15000);
  EXPECT_TRUE(cache_read(Shelf::kernels, "a"));
  EXPECT_EQ(cache.entries().size(), 2);
}

TEST(DiskCache, DoesNotTrustAFolderThatOthersCanWriteTo) {
  const FreshCache cache;
  cache_write(Shelf::kernels, "key", "value");
  EXPECT_EQ(fs::status(cache.path() / "kernels").permissions(), fs::perms::owner_all);
  fs::permissions(cache.path() / "kernels", fs::perms::all);
  EXPECT_EQ(cache_read(Shelf::kernels, "key"), std::nullopt);
}

TEST(DiskCache, HoldsOnlyWholeEntriesWhileWritersAreKilled) {
  const FreshCache cache;
  const auto value = [](int writer) {
    return std::string(200'000 + writer, static_cast<char>(writer));
  };
  std::array<pid_t, 16> writers{};
  for (int writer = 0; writer < 16; ++writer) {
    writers.at(writer) = fork();
    ASSERT_GE(writers.at(writer), 0);
    if (writers.at(writer) > 0) continue;
    alarm(60);
    for (const std::string own = value(writer);;) cache_write(Shelf::kernels, "key", own);
  }
  while (!cache_read(Shelf::kernels, "key")) std::this_thread::yield();
  for (const pid_t writer : writers) {
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    for (int i = 0; i < 20; ++i) {
      const std::string found = cache_read(Shelf::kernels, "key").value_or("missing");
      EXPECT_TRUE(found == value(found[0]));
    }
  }
}

class KernelCache : public OnEachDevice {};

TEST_P(KernelCache, IsReusedAndIsRebuiltWhenDamaged) {
  const FreshCache cache;
  const fft::Transform transform{{400, 12}, {{1}}};
  const auto plan_and_read = [&] {
    EXPECT_LE(share_of_bound(transform, device()), 1);
    return fs::directory_iterator(cache.path() / "kernels")->path();
  };
  const fs::path entry = plan_and_read();
  // A rewritten entry is a new file, which no longer shares this second name.
  const fs::path second_name = cache.path().string() + "-link";
  fs::create_hard_link(entry, second_name);
  EXPECT_TRUE(fs::equivalent(plan_and_read(), second_name));
  flip_byte(entry, static_cast<std::streamoff>(fs::file_size(entry)) - 100);
  EXPECT_FALSE(fs::equivalent(plan_and_read(), second_name));
  fs::remove(second_name);
}

INSTANTIATE_TEST_SUITE_P(On, KernelCache, testing::Values("cuda", "opencl_gpu", "opencl_cpu"),
                         device_label);

}  // namespace
}  // namespace undula::test
