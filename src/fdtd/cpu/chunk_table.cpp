#include "fdtd/cpu/chunk_table.hpp"

#include <string_view>
#include <unordered_map>

#include "runtime/cpu/threads.hpp"

namespace undula::fdtd::cpu {

template <class T>
ChunkTable<T>::ChunkTable(const Lattice& lattice, Field field, int threads) {
  const Physics& physics = lattice.physics;
  const int width = physics.width(field);
  if (width == 0) return;
  const int pole_slots = field == kElectric ? 2 * physics.pole_states() : 0;
  const int used = pole_slots > 0 ? width + pole_slots : width / 4 * 3;
  const std::string_view rows(reinterpret_cast<const char*>(lattice.packed_rows().data()),
                              lattice.packed_rows().size());
  const size_t bytes = kChunk * lattice.row_bits / 8;
  entries.resize(rows.size() / bytes);
  std::unordered_map<std::string_view, long> known;
  std::vector<int64_t> first_uses;
  for (size_t chunk = 0; chunk < entries.size(); ++chunk) {
    if (chunk % (lattice.pitch / kChunk) == 0)
      first_new.push_back(std::ssize(first_uses) * used * kChunk);
    const std::string_view key = rows.substr(chunk * bytes, bytes);
    if (chunk > 0 && key == rows.substr((chunk - 1) * bytes, bytes)) {
      entries[chunk] = entries[chunk - 1];
      continue;
    }
    const auto [found, is_new] = known.try_emplace(key, std::ssize(first_uses) * used * kChunk);
    if (is_new) first_uses.push_back(static_cast<int64_t>(chunk));
    entries[chunk] = found->second;
  }
  first_new.push_back(std::ssize(first_uses) * used * kChunk);
  slots.resize(first_uses.size() * used);
  runtime::share_out(
      std::ssize(first_uses), threads, threads, [&](int64_t first, int64_t end, int /*thread*/) {
        for (int64_t entry = first; entry < end; ++entry) {
          for (int k = 0; k < kChunk; ++k) {
            const double* const row =
                &lattice.table[size_t{1} * lattice.row(first_uses[entry] * kChunk + k) *
                               physics.row_width()];
            for (int slot = 0; slot < used; ++slot) {
              const int from = slot < width ? physics.gain_slot(field, slot)
                                            : physics.first_pole_slot() + slot - width;
              slots[entry * used + slot].cells[k] = static_cast<T>(row[from]);
            }
          }
        }
      });
}

template struct ChunkTable<float>;
template struct ChunkTable<double>;

}  // namespace undula::fdtd::cpu
