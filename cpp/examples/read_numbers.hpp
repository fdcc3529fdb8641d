#pragma once

#include <fstream>
#include <omicsieve/views.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

/// A text file of numbers separated by spaces, a line a sample.
struct Numbers {
  std::vector<double> values;
  omicsieve::Index rows = 0;

  explicit Numbers(const std::string& path) {
    std::ifstream file(path);
    std::size_t width = 0;
    for (std::string line; std::getline(file, line);) {
      if (line.find_first_not_of(" \r") == line.npos) continue;
      std::istringstream cells(line);
      for (double value; cells >> value;) values.push_back(value);
      if (++rows == 1) width = values.size();
      if (!cells.eof() || values.size() != width * static_cast<std::size_t>(rows)) {
        throw std::invalid_argument(path + ": row " + std::to_string(rows) + " is not full");
      }
    }
    if (values.empty()) throw std::invalid_argument(path + " is missing or empty");
  }

  omicsieve::MatrixView matrix() const {
    const auto size = static_cast<omicsieve::Index>(values.size());
    return omicsieve::MatrixView::row_major(values.data(), rows, size / rows);
  }
};
