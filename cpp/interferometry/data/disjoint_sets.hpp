#pragma once

#include <numeric>

#include "graph/shape.hpp"

namespace cobnut::interferometry {

/// Union–find. A set is named by its least member.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  int find(int item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  void unite(int a, int b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  Indices parent_;
};

}  // namespace cobnut::interferometry
