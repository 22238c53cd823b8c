#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>

namespace undula {

enum class Durability {
  rebuildable,  // A power cut may damage the file; its reader checks for that.
  synced,       // The bytes reach the disk before the name does.
};

// A file that appears whole or not at all. One that is already there keeps its permissions, and a
// link keeps pointing to it. Pipes and devices are written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  // Goes back to the start, to write over it.
  void rewind();
  // For a library that does the writing. It is empty for a pipe or a device.
  const std::filesystem::path& temporary() const { return temporary_; }
  void commit(Durability durability = Durability::synced);

 private:
  void attempt(const std::function<void()>& work);

  std::filesystem::path path_, target_, temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
};

void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                Durability durability = Durability::synced);

}  // namespace undula
