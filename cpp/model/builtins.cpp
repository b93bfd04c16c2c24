#include "model/builtins.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops.hpp"
#include "math/constants.hpp"

namespace cobnut {
namespace {

template <Expr (*Function)(const Expr&)>
constexpr Builtin unary(std::string_view name, bool elementwise = true) {
  return {name, 1, 1, elementwise, [](const Exprs& a) { return Function(a[0]); }};
}

template <Expr (*Function)(const Expr&, const Expr&)>
constexpr Builtin binary(std::string_view name, bool elementwise = true) {
  return {name, 2, 2, elementwise, [](const Exprs& a) { return Function(a[0], a[1]); }};
}

int axis_of(const Exprs& arguments) {
  const int rank = arguments[0].rank();
  const int axis = arguments.size() > 1 ? whole_number(arguments[1], "an axis") : -1;
  if (axis < -rank || axis >= rank)
    refuse("an array of shape ", to_string(arguments[0].shape()), " has no axis ", axis);
  return axis < 0 ? axis + rank : axis;
}

/// Over the axis given, or else over all entries.
template <Expr (*AlongLast)(const Expr&)>
constexpr Builtin reduction(std::string_view name) {
  return {name, 1, 2, false,
          [](const Exprs& a) { return AlongLast(a.size() == 1 ? a[0].flat() : move_axis_last(a[0], axis_of(a))); }};
}

/// Along the axis given, or else the last, keeping the shape.
template <Expr (*AlongLast)(const Expr&)>
constexpr Builtin scan(std::string_view name) {
  return {name, 1, 2, false, [](const Exprs& a) {
            const int axis = axis_of(a);
            Expr result = AlongLast(move_axis_last(a[0], axis));
            for (int i = axis; i + 1 < result.rank(); ++i) result = move_axis_last(result, axis);
            return result;
          }};
}

Expr mean_last(const Expr& x) {
  if (x.shape().back() == 0) refuse("an empty array has no mean");
  return sum_last(x) / x.shape().back();
}
Expr min_last(const Expr& x) { return -max_last(-x); }
Expr softmax_last(const Expr& x) { return exp(x - unsqueeze(log_sum_exp_last(x))); }

Expr reshaped(const Exprs& arguments) {
  Shape shape;
  for (int i = 1; i < length(arguments); ++i) shape = with_last(shape, whole_numbers(arguments[i], "a size"));
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    *free = arguments[0].size() / std::max(1, count(shape));
  }
  if (std::ranges::any_of(shape, [](int size) { return size < 0; })) refuse("sizes cannot be negative, but for one -1");
  return reshape(arguments[0], shape);
}

Expr identity(Graph& graph, int n) {
  if (n < 1) refuse("a matrix needs a size of at least 1, not ", n);
  return triangle_mask(graph, n, 0, 1, 0);
}

Expr diag(const Expr& x) {
  if (x.rank() == 1) return where(identity(x.graph(), x.size()), x, 0);
  if (x.rank() == 0 || x.shape().back() != x.shape().end()[-2])
    refuse("diag needs a vector or a square matrix, not shape ", to_string(x.shape()));
  return diagonal(x);
}

constexpr std::array kBuiltins{
    binary<operator+ >("+"),
    binary<operator- >("-"),
    binary<operator*>("*"),
    binary<operator/ >("/"),
    binary<pow>("^"),
    binary<matmul>("@", false),
    binary<less>("<"),
    binary<less_equal>("<="),
    binary<equal>("=="),
    Builtin{">", 2, 2, true, [](const Exprs& a) { return less(a[1], a[0]); }},
    Builtin{">=", 2, 2, true, [](const Exprs& a) { return less_equal(a[1], a[0]); }},
    Builtin{"!=", 2, 2, true, [](const Exprs& a) { return 1 - equal(a[0], a[1]); }},
    Builtin{"?", 3, 3, true, [](const Exprs& a) { return where(a[0], a[1], a[2]); }},
    unary<operator- >("neg"),
    unary<exp>("exp"),
    unary<log>("log"),
    unary<log1p>("log1p"),
    unary<expm1>("expm1"),
    unary<sqrt>("sqrt"),
    unary<abs>("abs"),
    unary<sin>("sin"),
    unary<cos>("cos"),
    unary<tan>("tan"),
    unary<asin>("asin"),
    unary<acos>("acos"),
    unary<atan>("atan"),
    binary<atan2>("atan2"),
    unary<tanh>("tanh"),
    unary<logistic>("logistic"),
    unary<logit>("logit"),
    unary<softplus>("softplus"),
    Builtin{"logaddexp", 2, 2, true, log_add_exp},
    unary<lgamma>("lgamma"),
    unary<erf>("erf"),
    Builtin{"exprel", 1, 1, true, [](const Exprs& a) { return exprel(a[0]); }},
    binary<minimum>("minimum"),
    binary<maximum>("maximum"),
    Builtin{"radians", 1, 1, true, [](const Exprs& a) { return a[0] * kDegree; }},
    Builtin{"degrees", 1, 1, true, [](const Exprs& a) { return a[0] / kDegree; }},
    reduction<sum_last>("sum"),
    reduction<mean_last>("mean"),
    reduction<min_last>("min"),
    reduction<max_last>("max"),
    reduction<log_sum_exp_last>("logsumexp"),
    scan<cumsum_last>("cumsum"),
    scan<softmax_last>("softmax"),
    binary<matmul>("dot", false),
    Builtin{"outer", 2, 2, false, [](const Exprs& a) { return unsqueeze(a[0].flat()) * a[1].flat(); }},
    Builtin{"reshape", 2, 9, false, reshaped},
    unary<transpose>("transpose", false),
    unary<diag>("diag", false),
    Builtin{"eye", 1, 1, false, [](const Exprs& a) { return identity(a[0].graph(), whole_number(a[0], "a size")); }},
    unary<checked_cholesky>("cholesky", false),
    binary<solve>("solve", false),
};

}  // namespace

const Builtin& find_builtin(const std::string& name) {
  if (const auto found = std::ranges::find(kBuiltins, name, &Builtin::name); found != kBuiltins.end()) return *found;
  std::vector<std::string> names;
  for (const Builtin& builtin : kBuiltins) names.emplace_back(builtin.name);
  refuse("unknown function '", name, "'.", suggestion(name, names));
}

Indices whole_numbers(const Expr& x, std::string_view role) {
  if (!x.is_constant()) refuse(role, " must depend on data alone, not on a free variable");
  Indices result;
  for (const double value : x.values()) {
    if (value != std::floor(value) || std::abs(value) > 1e9)
      refuse(role, " must be a whole number below 1e9, not ", value);
    result.push_back(static_cast<int>(value));
  }
  return result;
}

int whole_number(const Expr& x, std::string_view role) {
  if (x.rank() != 0) refuse(role, " must be one number, not shape ", to_string(x.shape()));
  return whole_numbers(x, role)[0];
}

Expr stack(Graph& graph, const Exprs& items) {
  if (items.empty()) return graph.constant({}, {0});
  const Shape shape = std::ranges::max_element(items, {}, &Expr::rank)->shape();
  Exprs parts;
  for (const Expr& item : items) {
    if (item.rank() > 0 && item.shape() != shape)
      refuse("the entries of a vector have different shapes, ", to_string(item.shape()), " and ", to_string(shape));
    parts.push_back(broadcast_to(item, shape));
  }
  return concatenate(parts).with_shape(with_last({length(items)}, shape));
}

Expr checked_cholesky(const Expr& matrix) {
  Expr factor = cholesky(matrix);
  if (!matrix.is_constant()) return factor;
  const Expr mirrored = transpose(matrix);
  const Expr scale = sqrt(abs(unsqueeze(diagonal(matrix)) * transpose(unsqueeze(diagonal(matrix)))));
  for (int i = 0; i < matrix.size(); ++i) {
    if (std::abs(matrix.at(i) - mirrored.at(i)) > 1e-8 * scale.at(i)) {
      refuse("the matrix is not symmetric: entry ", subscript(matrix.shape(), i), " is ", matrix.at(i),
             " and its mirror image is ", mirrored.at(i));
    }
  }
  if (std::ranges::any_of(factor.values(), [](double v) { return !std::isfinite(v); }))
    refuse("the matrix is not positive definite");
  return factor;
}

}  // namespace cobnut
