#include "runner/expression/lexer.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runner/support/text.hpp"

namespace runner {
namespace {

Token token_at(const ExpressionText& input, Token::Kind kind, size_t start, size_t length) {
  Token token;
  token.kind = kind;
  token.text = input.text.substr(start, length);
  token.span = input.locate(start, length);
  return token;
}

// Names may contain dots, as `gpu.sms` does.
Token read_name(const ExpressionText& input, size_t start) {
  const std::string_view text = input.text;
  size_t end = start;
  while (end < text.size() && (is_name_character(text[end]) || text[end] == '.')) ++end;
  return token_at(input, Token::Kind::name, start, end - start);
}

Token read_quoted_word(const ExpressionText& input, size_t start) {
  const size_t end = input.text.find(input.text[start], start + 1);
  if (end == std::string_view::npos) throw InputError(input.locate(start, 1), "this quote is never closed");
  Token token = token_at(input, Token::Kind::literal, start, end + 1 - start);
  token.value = std::string(input.text.substr(start + 1, end - start - 1));
  return token;
}

[[noreturn]] void refuse_character(const ExpressionText& input, size_t start) {
  size_t length = 1;
  while (start + length < input.text.size() && is_utf8_continuation(input.text[start + length])) ++length;
  const std::string_view character = input.text.substr(start, length);
  std::string_view advice;
  if (character == "!") advice = "; write 'not'";
  if (character == "?") advice = "; write 'a if condition else b'";
  if (character == "$" || character == "{") advice = "; a parameter is written as its bare name";
  if (length > 1) advice = ", which isn't ASCII; retype it as a plain quote, space or operator";
  throw InputError(input.locate(start, length), fmt::format("unexpected character '{}'{}", character, advice));
}

Token read_symbol(const ExpressionText& input, size_t start) {
  constexpr std::array<std::string_view, 8> pairs{"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
  const std::string_view two = input.text.substr(start, 2);
  if (two == "&&" || two == "||") {
    throw InputError(input.locate(start, 2), fmt::format("write '{}' for '{}'", two == "&&" ? "and" : "or", two));
  }
  if (std::ranges::find(pairs, two) != pairs.end()) return token_at(input, Token::Kind::symbol, start, 2);
  if (std::string_view("+-*/%^&|<>=()[],").find(two[0]) == std::string_view::npos) refuse_character(input, start);
  return token_at(input, Token::Kind::symbol, start, 1);
}

Token read_token(const ExpressionText& input, size_t start) {
  const std::string_view rest = input.text.substr(start);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) return read_number(input, start);
  if (is_letter(rest[0]) || rest[0] == '_') return read_name(input, start);
  if (rest[0] == '\'' || rest[0] == '"') return read_quoted_word(input, start);
  return read_symbol(input, start);
}

}  // namespace

std::vector<Token> tokenize(const ExpressionText& input) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<Token> tokens;
  size_t position = input.text.find_first_not_of(blanks);
  while (position != std::string_view::npos) {
    if (tokens.size() == most_tokens) {
      throw InputError(input.span, fmt::format("this expression is past the limit of {} tokens", most_tokens));
    }
    tokens.push_back(read_token(input, position));
    position = input.text.find_first_not_of(blanks, position + tokens.back().text.size());
  }
  tokens.push_back(token_at(input, Token::Kind::end, input.text.size(), 0));
  return tokens;
}

bool splits_thousands(std::string_view before, std::string_view after) {
  return !before.empty() && before.size() <= 3 && before[0] != '0' && std::ranges::all_of(before, is_digit) &&
         std::ranges::find_if_not(after, is_digit) - after.begin() == 3;
}

std::string ambiguous_comma_message(std::string_view before, std::string_view after) {
  return fmt::format("'{0},{1}' is ambiguous: write {0}{1} for one number, or put a space after the comma for two",
                     before, after);
}

}  // namespace runner
