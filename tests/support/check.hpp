// Assertions about substrings, for doctest.
#pragma once

#include <exception>
#include <ostream>
#include <string>

#include <doctest/doctest.h>

namespace runner::test {

// Compares equal to any text that contains it, so that a failed check prints both.
struct Part {
  std::string text;
  friend bool operator==(const std::string& whole, const Part& part) {
    return whole.find(part.text) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& stream, const Part& part) {
    return stream << "..." << part.text << "...";
  }
};

// The message of the exception that the action throws. Empty if it throws none.
template <typename Error = std::exception>
std::string message_of(const auto& action) try {
  action();
  return "";
} catch (const Error& error) {
  return error.what();
}

}  // namespace runner::test

#define CHECK_HAS(text, part) CHECK(std::string(text) == runner::test::Part{part})
#define CHECK_LACKS(text, part) CHECK_FALSE(std::string(text) == runner::test::Part{part})
