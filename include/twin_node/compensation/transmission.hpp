// The map between joints and the motors that share them: the motors move by D·q.

#ifndef TWIN_NODE__COMPENSATION__TRANSMISSION_HPP_
#define TWIN_NODE__COMPENSATION__TRANSMISSION_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace twin_node::compensation
{

/// A square matrix, by rows.
using Rows = std::vector<std::vector<double>>;
using Group = std::vector<std::size_t>;

inline Rows identity(std::size_t size)
{
  Rows rows(size, std::vector<double>(size));
  for (std::size_t i = 0; i < size; ++i) {
    rows[i][i] = 1.0;
  }
  return rows;
}

inline Rows transposed(Rows rows)
{
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      std::swap(rows[i][j], rows[j][i]);
    }
  }
  return rows;
}

/// By Gauss-Jordan elimination with partial pivoting. Not finite if there is none.
inline Rows inverted(Rows rows)
{
  const std::size_t size = rows.size();
  Rows inverse = identity(size);
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t best = k;
    for (std::size_t i = k + 1; i < size; ++i) {
      best = std::abs(rows[i][k]) > std::abs(rows[best][k]) ? i : best;
    }
    std::swap(rows[k], rows[best]);
    std::swap(inverse[k], inverse[best]);
    const double pivot = rows[k][k];
    for (std::size_t j = 0; j < size; ++j) {
      rows[k][j] /= pivot;
      inverse[k][j] /= pivot;
    }
    for (std::size_t i = 0; i < size; ++i) {
      const double factor = i == k ? 0.0 : rows[i][k];
      for (std::size_t j = 0; factor != 0 && j < size; ++j) {
        rows[i][j] -= factor * rows[k][j];
        inverse[i][j] -= factor * inverse[k][j];
      }
    }
  }
  return inverse;
}

/// In Frobenius' norm, which overstates the usual one by at most the matrix's size.
inline double condition_number(const Rows & rows)
{
  const auto squares = [](const Rows & matrix) {
      double sum = 0.0;
      for (const auto & row : matrix) {
        sum = std::inner_product(row.begin(), row.end(), row.begin(), sum);
      }
      return sum;
    };
  return std::sqrt(squares(rows) * squares(inverted(rows)));
}

/// The sets of two or more joints that shared motors link, directly or through others.
inline std::vector<Group> coupled_groups(const Rows & coupling)
{
  const std::size_t size = coupling.size();
  Group labels(size);
  std::iota(labels.begin(), labels.end(), 0);
  for (std::size_t m = 0; m < size; ++m) {
    for (std::size_t j = 0; j < size; ++j) {
      if (const std::size_t from = labels[j], to = labels[m]; coupling[m][j] != 0) {
        std::replace(labels.begin(), labels.end(), from, to);
      }
    }
  }
  std::vector<Group> groups(size);
  for (std::size_t j = 0; j < size; ++j) {
    groups[labels[j]].push_back(j);
  }
  const auto alone = [](const Group & group) {return group.size() < 2;};
  groups.erase(std::remove_if(groups.begin(), groups.end(), alone), groups.end());
  return groups;
}

/// A matrix without its zeros, which would cost time and pass a NaN on.
class Sparse
{
public:
  explicit Sparse(const Rows & rows)
  : rows_(rows.size())
  {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < rows.size(); ++j) {
        if (rows[i][j] != 0) {
          rows_[i].push_back({j, rows[i][j]});
        }
      }
    }
  }

  /// Row `i` times the vector whose element j is `element(j)`.
  template<class Element>
  double times(std::size_t i, const Element & element) const noexcept
  {
    double sum = 0.0;
    for (const Term & term : rows_[i]) {
      sum += term.factor * element(term.column);
    }
    return sum;
  }

private:
  struct Term
  {
    std::size_t column;
    double factor;
  };
  std::vector<std::vector<Term>> rows_;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__TRANSMISSION_HPP_
