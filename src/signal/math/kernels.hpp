#pragma once

#include "runtime/team.hpp"

// The kernels around the transforms. Unless it says otherwise, an item is a run of a row's cells.
namespace undula::signal {

using runtime::TeamKernel;

inline constexpr int kWordsPerRun = 16;
inline constexpr int kMarksPerWord = 24;  // Which a float32 holds exactly.
inline constexpr int kRun = kWordsPerRun * kMarksPerWord;

// Takes clutter out of complex [frame, channel, row, column], and sums the channels' powers.
TeamKernel combine_kernel();

// For CFAR, a table lists each row's training rows: those outside the guard, those in it, and then
// the rows before and after it. Another has their weights, and then the row's threshold.
TeamKernel column_sums_kernel();
// Cell i of a run is bit i / kWordsPerRun of its word i % kWordsPerRun.
TeamKernel mark_kernel(bool is_ordered);

// An item is numbers at equal steps from a start that a table gives.
TeamKernel gather_kernel();
// An item is a segment, which is detrended and windowed.
TeamKernel segment_kernel(bool is_complex);
// Sums every so many rows, scales the sums, and stores or adds them.
TeamKernel sum_rows_kernel();

std::vector<TeamKernel> signal_kernels();

}  // namespace undula::signal
