// The cells of a text table as numbers, for omicsieve.io.values.
#include <algorithm>
#include <charconv>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_map>

#include "convert.hpp"

namespace omicsieve::bindings {
namespace {

// Whether the whole text is one number, with a decimal point.
bool parse_number(std::string_view text, double& value) {
#ifdef __cpp_lib_to_chars
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
#else
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  return stream >> value && stream.eof();
#endif
}

bool parse_cell(std::string_view cell, char decimal, double& value) {
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  cell.remove_suffix(cell.size() - (cell.find_last_not_of(' ') + 1));
  if (decimal == '.') return parse_number(cell, value);
  if (cell.find('.') != cell.npos) return false;
  std::string respelled(cell);
  std::replace(respelled.begin(), respelled.end(), decimal, '.');
  return parse_number(respelled, value);
}

// Each row comes with its separator. The cells that are not plain numbers are left to Python,
// which gets each spelling once.
py::tuple parse_cells(const std::vector<std::pair<std::string_view, char>>& rows, char decimal) {
  std::vector<double> values;
  std::vector<std::int64_t> places, codes;
  std::vector<std::string_view> spellings;
  std::unordered_map<std::string_view, std::size_t> known;
  for (const auto& [row, separator] : rows) {
    for (std::size_t start = 0, end = 0; start <= row.size(); start = end + 1) {
      end = std::min(row.find(separator, start), row.size());
      const std::string_view cell = row.substr(start, end - start);
      double value = 0;
      if (!parse_cell(cell, decimal, value)) {
        const auto [entry, is_new] = known.try_emplace(cell, spellings.size());
        if (is_new) spellings.push_back(cell);
        places.push_back(static_cast<std::int64_t>(values.size()));
        codes.push_back(static_cast<std::int64_t>(entry->second));
      }
      values.push_back(value);
    }
  }
  return py::make_tuple(to_array(values), to_array(places), to_array(codes), spellings);
}

}  // namespace

void bind_cells(py::module_& module) { module.def("parse_cells", &parse_cells); }

}  // namespace omicsieve::bindings
