#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

// Small dense matrices, row-major, on the host.
namespace undula::channel {

using Matrix = std::vector<std::complex<double>>;

// The Hermitian root. Refuses, by this name, a matrix that is no covariance of this size.
Matrix square_root(const Matrix& covariance, std::int64_t size, const char* name);

// The lower triangular root of a real one.
std::vector<double> cholesky(std::span<const double> covariance, std::int64_t size);

// The eigenvectors of the largest eigenvalues, as `count` columns. It reads the lower triangle.
Matrix leading_vectors(const Matrix& hermitian, std::int64_t size, std::int64_t count);

}  // namespace undula::channel
