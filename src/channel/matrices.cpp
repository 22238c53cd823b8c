#include "channel/matrices.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "core/error.hpp"

namespace undula::channel {
namespace {

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using ComplexRows = RowMajor<std::complex<double>>;
using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>;

template <class T>
std::vector<T> entries(const RowMajor<T>& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

}  // namespace

Matrix square_root(const Matrix& covariance, std::int64_t size, const char* name) {
  require(std::ssize(covariance) == size * size, "{} has {} entries, not {} x {}", name,
          covariance.size(), size, size);
  const Eigen::MatrixXcd given = Eigen::Map<const ComplexRows>(covariance.data(), size, size);
  double largest = 0;
  double skew = 0;
  for (std::int64_t i = 0; i < size * size; ++i) {
    require(std::isfinite(std::norm(covariance[i])), "{} holds a NaN or an infinity", name);
    largest = std::max(largest, std::abs(covariance[i]));
    skew =
        std::max(skew, std::abs(covariance[i] - std::conj(covariance[i % size * size + i / size])));
  }
  const double slack = 1e-5 * largest * static_cast<double>(size);
  require(skew <= slack, "{} is not Hermitian", name);
  const Solver solver(given);
  require(solver.eigenvalues()[0] >= -slack, "{} has the negative eigenvalue {:.3g}", name,
          solver.eigenvalues()[0]);
  const Eigen::MatrixXcd scaled =
      solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
  return entries(ComplexRows(scaled.lazyProduct(solver.eigenvectors().adjoint())));
}

std::vector<double> cholesky(std::span<const double> covariance, std::int64_t size) {
  const Eigen::LLT<Eigen::MatrixXd> factors(
      Eigen::Map<const Eigen::MatrixXd>(covariance.data(), size, size));
  ensure(factors.info() == Eigen::Success, "a table of correlations is positive definite");
  return entries(RowMajor<double>(factors.matrixL()));
}

Matrix leading_vectors(const Matrix& hermitian, std::int64_t size, std::int64_t count) {
  const Solver solver(
      Eigen::MatrixXcd(Eigen::Map<const ComplexRows>(hermitian.data(), size, size)));
  return entries(ComplexRows(solver.eigenvectors().rightCols(count).rowwise().reverse()));
}

}  // namespace undula::channel
