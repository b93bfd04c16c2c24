// Matrix products. In WebAssembly a plain register tile beats Eigen's kernel (tests/bench/kernels.cpp).
// Compiled for speed.
#include <algorithm>
#include <vector>

#include "math/matrix.hpp"
#include "math/simd.hpp"

namespace cobnut::matrix {
namespace {

template <class T>
struct Kernels {
  using Batch = xsimd::batch<T, simd::Arch>;
  static constexpr int kLanes = Batch::size;
  static constexpr int kTile = 2 * kLanes;

  static Batch load(const T* from) { return Batch::load_unaligned(from); }

  /// `Rows` rows of A against one vector, which is then loaded once for all of them.
  template <int Rows>
  static void dots(const T* a, const T* x, T* out, int count) {
    std::array<Batch, Rows> total;  // NOLINT(*-member-init)
    total.fill(Batch(T{0}));
    int i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      const Batch shared = load(x + i);
      for (int row = 0; row < Rows; ++row) total[row] += load(a + row * count + i) * shared;
    }
    for (int row = 0; row < Rows; ++row) {
      T result = xsimd::reduce_add(total[row]);
      for (int j = i; j < count; ++j) result += a[row * count + j] * x[j];
      out[row] = result;
    }
  }

  [[gnu::noinline]] static void matrix_times_vector(const T* a, const T* x, T* out, int rows, int inner) {
    int i = 0;
    for (; i + 6 <= rows; i += 6) dots<6>(a + i * inner, x, out + i, inner);
    for (; i + 2 <= rows; i += 2) dots<2>(a + i * inner, x, out + i, inner);
    if (i < rows) dots<1>(a + i * inner, x, out + i, inner);
  }

  /// out (+)= Σ_k weight[k] B[k, :] over `Rows` rows of B.
  template <int Rows, bool Adds>
  static void add_rows(const T* weight, const T* b, T* out, int columns) {
    std::array<Batch, Rows> w;  // NOLINT(*-member-init)
    for (int k = 0; k < Rows; ++k) w[k] = Batch(weight[k]);
    int j = 0;
    for (; j + kLanes <= columns; j += kLanes) {
      Batch total = w[0] * load(b + j);
      for (int k = 1; k < Rows; ++k) total += w[k] * load(b + k * columns + j);
      (Adds ? total + load(out + j) : total).store_unaligned(out + j);
    }
    for (; j < columns; ++j) {
      T total = Adds ? out[j] : 0;
      for (int k = 0; k < Rows; ++k) total += weight[k] * b[k * columns + j];
      out[j] = total;
    }
  }

  static void add_all_rows(const T* weight, const T* b, T* out, int rows, int columns) {
    int k = 0;
    for (; k + 6 <= rows; k += 6) add_rows<6, true>(weight + k, b + k * columns, out, columns);
    for (; k + 2 <= rows; k += 2) add_rows<2, true>(weight + k, b + k * columns, out, columns);
    if (k < rows) add_rows<1, true>(weight + k, b + k * columns, out, columns);
  }

  [[gnu::noinline]] static void vector_times_matrix(const T* weight, const T* b, T* out, int rows, int columns) {
    constexpr std::array kFirst{add_rows<6, false>, add_rows<1, false>, add_rows<2, false>,
                                add_rows<3, false>, add_rows<4, false>, add_rows<5, false>};
    if (rows == 0) {
      std::fill_n(out, columns, T{0});
      return;
    }
    kFirst[rows % 6](weight, b, out, columns);
    const int done = (rows + 5) % 6 + 1;
    add_all_rows(weight + done, b + done * columns, out, rows - done, columns);
  }

  /// Rows too short for SIMD, such as those of a few correlated effects.
  template <int Columns>
  static void narrow(const T* a, const T* b, T* c, int rows, int inner) {
    for (int i = 0; i < rows; ++i) {
      std::array<T, Columns> total{};
#pragma clang loop unroll(disable) vectorize(disable)
      for (int k = 0; k < inner; ++k) {
        for (int j = 0; j < Columns; ++j) total[j] += a[i * inner + k] * b[k * Columns + j];
      }
      for (int j = 0; j < Columns; ++j) c[i * Columns + j] = total[j];
    }
  }

  /// Four rows by two registers of C, which stay in registers for the whole inner loop.
  static void tile(const T* a, const T* b, int b_stride, T* c, int c_stride, int inner) {
    std::array<Batch, 8> total;  // NOLINT(*-member-init)
    total.fill(Batch(T{0}));
    const std::array rows{a, a + inner, a + 2 * inner, a + 3 * inner};
    for (int k = 0; k < inner; ++k, b += b_stride) {
      const Batch left = load(b);
      const Batch right = load(b + kLanes);
      for (int row = 0; row < 4; ++row) {
        const Batch weight(rows[row][k]);
        total[2 * row] += weight * left;
        total[2 * row + 1] += weight * right;
      }
    }
    for (int i = 0; i < 8; ++i) total[i].store_unaligned(c + i / 2 * c_stride + i % 2 * kLanes);
  }

  /// A tile that would hang over an edge is moved back, and works out some entries twice.
  [[gnu::noinline]] static void tiled(const T* a, const T* b, T* c, int rows, int inner, int columns) {
    constexpr int kFitsInCache = 2048;
    const bool packs = inner * columns > kFitsInCache && rows >= 16;
    const int band = std::max(32, 16 * kFitsInCache / inner / 4 * 4);  // Rows of A that stay in L2.
    std::vector<T> panel(packs ? inner * kTile : 0);
    for (int first = 0; first < rows; first += band) {
      for (int j = 0; j < columns; j += kTile) {
        const int left = std::min(j, columns - kTile);
        for (int k = 0; packs && k < inner; ++k) {
          for (const int half : {0, kLanes})
            load(b + k * columns + left + half).store_unaligned(&panel[k * kTile + half]);
        }
        for (int i = first; i < std::min(rows, first + band); i += 4) {
          const int top = std::min(i, rows - 4);
          tile(a + top * inner, packs ? panel.data() : b + left, packs ? kTile : columns, c + top * columns + left,
               columns, inner);
        }
      }
    }
  }

  static void multiply(const T* a, const T* b, T* c, int rows, int inner, int columns) {
    if (columns == 1) {
      matrix_times_vector(a, b, c, rows, inner);
    } else if (columns <= 3 && rows > 1) {
      columns == 2 ? narrow<2>(a, b, c, rows, inner) : narrow<3>(a, b, c, rows, inner);
    } else if (rows >= 4 && columns >= kTile && inner > 6) {
      tiled(a, b, c, rows, inner, columns);
    } else {
      for (int i = 0; i < rows; ++i) vector_times_matrix(a + i * inner, b, c + i * columns, inner, columns);
    }
  }
};

}  // namespace

void multiply(const double* a, const double* b, double* c, int rows, int inner, int columns) {
  Kernels<double>::multiply(a, b, c, rows, inner, columns);
}
void add_rows(const double* weights, const double* b, double* x, int rows, int columns) {
  Kernels<double>::add_all_rows(weights, b, x, rows, columns);
}

void multiply(const float* a, const float* b, float* c, int rows, int inner, int columns) {
  Kernels<float>::multiply(a, b, c, rows, inner, columns);
}

}  // namespace cobnut::matrix
