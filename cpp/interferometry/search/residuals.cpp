// Compiled for speed.
#include "interferometry/search/residuals.hpp"

#include "math/elementary.hpp"
#include "math/matrix.hpp"

namespace cobnut::interferometry {
namespace {

using simd::Batch;
using simd::load;
using simd::store;

/// Calls `work(at, trial)` for each register of a column; `at` indexes the matrix's storage.
template <class Work>
[[gnu::always_inline]] inline void across(int column, Work work) {
#pragma GCC unroll 4
  for (int trial = 0; trial < kTrials; trial += simd::kLanes) work(column * kTrials + trial, trial);
}

}  // namespace

void Residuals::fringes(const Trials& dra, const Trials& ddec, Visibilities& out) const {
  const int samples = data_.samples();
  out.re.resize(kTrials, samples);
  out.im.resize(kTrials, samples);
  double* re = out.re.data();
  double* im = out.im.data();
  const bool is_smeared = is_smeared_;
  for (int at = 0; at < samples * kTrials; at += simd::kLanes) {
    const int i = at / kTrials;
    const Batch phase = load(&dra[at % kTrials]) * east_[i] + load(&ddec[at % kTrials]) * north_[i];
    const auto [sine, cosine] = simd::sincos(phase);
    Batch envelope(1.0);
    if (is_smeared) {
      const Batch half_turn = xsimd::abs(phase) * half_widths_[i] + 1e-100;
      envelope = simd::sincos(half_turn).first / half_turn;
    }
    store(re + at, envelope * cosine);
    store(im + at, envelope * sine);
  }
}

// Only the first point needs sines. The others follow by the addition formulas.
void Residuals::fringes_in_row(double dra, double ddec, double spacing, Visibilities& out) {
  if (spacing != row_spacing_) tabulate_row(spacing);
  const int samples = data_.samples();
  out.re.resize(kTrials, samples);
  out.im.resize(kTrials, samples);
  double* re = out.re.data();
  double* im = out.im.data();
  Trials places{};
  for (int trial = 0; trial < kTrials; ++trial) places[trial] = -trial * spacing;
  std::array<std::array<double, simd::kLanes>, 5> first{};
  for (int i = 0; i < samples; ++i) {
    const int lane = i % simd::kLanes;
    if (lane == 0) {
      const Batch phase = load(&east_[i]) * dra + load(&north_[i]) * ddec;
      const Batch half_turn = phase * load(&half_widths_[i]);
      const auto [sine, cosine] = simd::sincos(phase);
      const auto [half_sine, half_cosine] = simd::sincos(half_turn);
      int part = 0;
      for (const Batch& value : {cosine, sine, half_cosine, half_sine, half_turn}) store(first[part++].data(), value);
    }
    const std::array start{Batch(first[0][lane]), Batch(first[1][lane]), Batch(first[2][lane]), Batch(first[3][lane]),
                           Batch(first[4][lane])};
    const Batch rate(east_[i] * half_widths_[i]);
    const double* turns = row_turns_.data() + 4 * kTrials * i;
    across(i, [&](int at, int trial) {
      const auto turn = [&](int part) { return load(turns + part * kTrials + trial); };
      const Batch half_turn = start[4] + rate * load(&places[trial]);
      const Batch envelope = xsimd::select(xsimd::abs(half_turn) < Batch(1e-6), Batch(1.0),
                                           (start[3] * turn(2) + start[2] * turn(3)) / half_turn);
      store(re + at, envelope * (start[0] * turn(0) - start[1] * turn(1)));
      store(im + at, envelope * (start[1] * turn(0) + start[0] * turn(1)));
    });
  }
}

void Residuals::mix(Visibilities& fringes, const Trials& share, const std::array<const double*, kTrials>& rest_re,
                    const double* rest_im, const std::array<const double*, kTrials>& shape) {
  const Eigen::Index samples = fringes.re.cols();
  for (int trial = 0; trial < kTrials; ++trial) {
    double* re = fringes.re.data() + trial;
    double* im = fringes.im.data() + trial;
    const double own = share[trial];
    const double* const rest = rest_re[trial];
    const double* const disk = shape[trial];
#pragma clang loop vectorize(disable)
    for (int i = 0; i < samples; ++i, re += kTrials, im += kTrials) {
      const double weight = disk != nullptr ? own * disk[i] : own;
      *re = weight * *re + (1 - own) * rest[i];
      *im = weight * *im + (rest_im != nullptr ? (1 - own) * rest_im[i] : 0);
    }
  }
}

const Matrix& Residuals::of(const Visibilities& model, const Trials& normalisation, const double* origin) {
  const double* re = model.re.data();
  const double* im = model.im.data();
  double* raw = raw_.data();
  if (data_.has_modes()) {
    const int size = kTrials * data_.samples();
    for (int at = 0; at < size; ++at) {
      polar_.data()[at] = std::log(re[at] * re[at] + im[at] * im[at] + kSmallest) / 2;
      polar_.data()[size + at] = std::atan2(im[at], re[at]);
    }
    matrix::multiply(data_.operator_.data(), polar_.data(), raw, length(data_.values), 2 * data_.samples(), kTrials);
    for (int at = 0; at < kTrials * length(data_.values); ++at) raw[at] -= data_.values[at / kTrials];
  }
  const int n_vis = length(data_.vis);
  for (int i = 0; i < n_vis; ++i) {
    const Batch observed(data_.vis[i]);
    across(i, [&](int at, int trial) {
      const Batch x = load(re + at);
      const Batch y = load(im + at);
      store(raw + at, load(&normalisation[trial]) * (x * x + y * y) - observed);
    });
  }
  for (int i = 0, end = length(data_.phi); i < end; ++i) {
    const int* legs = &data_.triangles[3 * i];
    const std::array first{legs[0] * kTrials, legs[1] * kTrials, legs[2] * kTrials};
    const Batch cosine(cosines_[i]);
    const Batch sine(sines_[i]);
    for (int trial = 0; trial < kTrials; trial += simd::kLanes) {
      const auto x = [&](int leg) { return load(re + first[leg] + trial); };
      const auto y = [&](int leg) { return load(im + first[leg] + trial); };
      const Batch ab_re = x(0) * x(1) - y(0) * y(1);
      const Batch ab_im = x(0) * y(1) + y(0) * x(1);
      const Batch cd_re = x(2) * cosine - y(2) * sine;
      const Batch cd_im = x(2) * sine + y(2) * cosine;
      const Batch along = ab_re * cd_re + ab_im * cd_im;
      const Batch aside = ab_im * cd_re - ab_re * cd_im;
      const Batch cos_delta = along / xsimd::sqrt(along * along + aside * aside + kSmallest);
      store(raw + (n_vis + i) * kTrials + trial,
            xsimd::copysign(xsimd::sqrt(xsimd::abs(2.0 - 2.0 * cos_delta)), aside));
    }
  }
  whiten();
  for (int i = 0; origin != nullptr && i < rows_.cols(); ++i)
    across(i, [&, rows = rows_.data()](int at, int) { store(rows + at, load(rows + at) - origin[i]); });
  return rows_;
}

// With E the fringe, dV/df = (E − V)/flux. Close to a null of V the phase is not linear in f, and its
// slope is held back.
const Matrix& Residuals::slopes(const Visibilities& fringes, double side, const Backdrop& backdrop) {
  constexpr double kNearNull = 1e-3;
  const double* re = fringes.re.data();
  const double* im = fringes.im.data();
  const int samples = data_.samples();
  const bool has_modes = data_.has_modes();
  double* raw = raw_.data();
  double* amplitudes = has_modes ? polar_.data() : raw;
  double* phases = polar_.data() + kTrials * samples;
  const int n_amplitudes = has_modes ? samples : length(data_.vis);
  for (int i = 0; i < samples; ++i) {
    const double x = backdrop.re[i];
    const double y = backdrop.im[i];
    const double inverse = 1 / (backdrop.flux * std::max(x * x + y * y, kNearNull));
    const Batch from_re(-y * inverse);
    const Batch from_im(side * x * inverse);
    across(i, [&](int at, int) { store(phases + at, from_re * load(re + at) + from_im * load(im + at)); });
    if (i >= n_amplitudes) continue;
    const double scale = has_modes ? inverse : 2 * backdrop.normalisation / backdrop.flux;
    const Batch with_re(scale * x);
    const Batch with_im(scale * side * y);
    const Batch dilution(scale * (x * x + y * y));
    across(i,
           [&](int at, int) { store(amplitudes + at, with_re * load(re + at) + with_im * load(im + at) - dilution); });
  }
  if (has_modes) matrix::multiply(data_.operator_.data(), amplitudes, raw, length(data_.values), 2 * samples, kTrials);
  for (int i = 0, end = length(data_.phi); i < end; ++i) {
    const int* legs = &data_.triangles[3 * i];
    const std::array leg{phases + legs[0] * kTrials, phases + legs[1] * kTrials, phases + legs[2] * kTrials};
    across(n_amplitudes + i, [&](int at, int trial) {
      store(raw + at, load(leg[0] + trial) + load(leg[1] + trial) - load(leg[2] + trial));
    });
  }
  whiten();
  return rows_;
}

void Residuals::whiten() {
  const double* raw = raw_.data();
  double* rows = rows_.data();
  const int alone = length(weights_) - length(data_.phi);
  for (int i = 0; i < alone; ++i) {
    const Batch weight(weights_[i]);
    across(i, [&](int at, int) { store(rows + at, load(raw + at) * weight); });
  }
  int row = alone;
  const Matrix* matrix = whitening_.matrices.data();
  for (const ClosurePattern& pattern : whitening_.closure.patterns) {
    const int triangles = pattern.triangles();
    for (int group = 0; group < pattern.groups; ++group) {
      for (const double *entry = matrix->data(), *end = entry + matrix->size(); entry != end; ++row) {
        std::array<Batch, kTrials / simd::kLanes> sums{};
        for (int j = 0; j < triangles; ++j) {
          const int i = alone + pattern.members[j * pattern.groups + group];
          const Batch weight(*entry++ * weights_[i]);
          across(i, [&](int at, int trial) { sums[trial / simd::kLanes] += weight * load(raw + at); });
        }
        across(row, [&](int at, int trial) { store(rows + at, sums[trial / simd::kLanes]); });
      }
    }
    ++matrix;
  }
  for (const auto& rotation : whitening_.rotations) {
    double* other = rows + rotation.difference * kTrials;
    const Batch cosine(rotation.cosine);
    const Batch sine(rotation.sine);
    across(rotation.sum, [&](int at, int trial) {
      const Batch a = load(rows + at);
      const Batch b = load(other + trial);
      store(rows + at, cosine * a + sine * b);
      store(other + trial, cosine * b - sine * a);
    });
  }
}

Trials weighted_squares(const Matrix& changes, const Vector& weights) {
  std::array<Batch, kTrials / simd::kLanes> sums{};
  for (int i = 0; i < changes.cols(); ++i) {
    const Batch weight(weights[i]);
    across(i, [&](int at, int trial) {
      const Batch change = load(changes.data() + at);
      sums[trial / simd::kLanes] += weight * change * change;
    });
  }
  Trials result{};
  across(0, [&](int at, int trial) { store(&result[at], sums[trial / simd::kLanes]); });
  return result;
}

Matrix weighted_gram(const Matrix& changes, const Vector& weights) {
  Matrix gram(kTrials, kTrials);
  for (int other = 0; other < kTrials; ++other) {
    std::array<Batch, kTrials / simd::kLanes> sums{};
    for (int i = 0; i < changes.cols(); ++i) {
      const Batch weight(weights[i] * changes.data()[i * kTrials + other]);
      across(i, [&](int at, int trial) { sums[trial / simd::kLanes] += weight * load(changes.data() + at); });
    }
    across(other, [&](int at, int trial) { store(gram.data() + at, sums[trial / simd::kLanes]); });
  }
  return gram;
}

}  // namespace cobnut::interferometry
