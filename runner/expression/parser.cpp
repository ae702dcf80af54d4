#include "runner/expression/parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "runner/support/text.hpp"

namespace runner {
namespace {

using Kind = Expr::Kind;

struct BinaryOperator {
  std::string_view symbol;
  Operator meaning;
  int level;
};

constexpr int comparison_level = 0;
constexpr int unary_level = 6;
constexpr std::array<BinaryOperator, 16> binary_operators{{
    {"==", Operator::equal, comparison_level},
    {"!=", Operator::not_equal, comparison_level},
    {"<", Operator::less, comparison_level},
    {"<=", Operator::less_equal, comparison_level},
    {">", Operator::greater, comparison_level},
    {">=", Operator::greater_equal, comparison_level},
    {"|", Operator::bit_or, 1},
    {"&", Operator::bit_and, 2},
    {"<<", Operator::shift_left, 3},
    {">>", Operator::shift_right, 3},
    {"+", Operator::add, 4},
    {"-", Operator::subtract, 4},
    {"*", Operator::multiply, 5},
    {"/", Operator::divide, 5},
    {"//", Operator::floor_divide, 5},
    {"%", Operator::modulo, 5},
}};

constexpr int deepest_nesting = 64;

Span covering(Span first, Span last) { return {first.source, first.offset, last.offset + last.length - first.offset}; }

Expr combined(Kind kind, Expr left, Expr right) {
  Expr expr = make_expr(kind, covering(left.span, right.span));
  expr.operands.push_back(std::move(left));
  expr.operands.push_back(std::move(right));
  return expr;
}

Expr arithmetic(Operator meaning, Expr left, Expr right) {
  Expr expr = combined(Kind::arithmetic, std::move(left), std::move(right));
  expr.operators = {meaning};
  return expr;
}

Expr negation(Span start, Expr operand) {
  Expr expr = make_expr(Kind::logical_not, covering(start, operand.span));
  expr.operands.push_back(std::move(operand));
  return expr;
}

class Parser {
 public:
  explicit Parser(const ExpressionText& input) : tokens_(tokenize(input)) {}

  Expr whole() {
    Expr expr = conditional();
    if (peek().kind != Token::Kind::end) unexpected();
    return expr;
  }

 private:
  [[nodiscard]] const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] const Token& previous() const { return tokens_[position_ - 1]; }

  bool accept(std::string_view text) {
    if (peek().text != text) return false;
    ++position_;
    return true;
  }

  void expect(std::string_view text) {
    if (accept(text)) return;
    if (peek().kind != Token::Kind::end) unexpected();
    throw InputError(peek().span, fmt::format("the expression ends where '{}' should follow", text));
  }

  [[noreturn]] void unexpected() const {
    const Token& token = peek();
    if (token.kind == Token::Kind::end) throw InputError(token.span, "the expression ends where a value should follow");
    if (token.text == "=") throw InputError(token.span, "write '==' to compare");
    if (token.text == "," && position_ > 0 && previous().kind == Token::Kind::literal) {
      if (peek(1).text.size() == 3 && peek(1).text.data() == token.text.data() + 1 && whole_of(peek(1).value)) {
        throw InputError(token.span, ambiguous_comma_message(previous().text, peek(1).text));
      }
      throw InputError(token.span, "unexpected ','; write a list in [brackets], and a fraction with a point: 0.5");
    }
    throw InputError(token.span, fmt::format("unexpected '{}'", token.text));
  }

  template <class Rule>
  Expr nested(Rule rule) {
    if (++depth_ > deepest_nesting) {
      throw InputError(peek().span, fmt::format("this expression nests past the limit of {} levels", deepest_nesting));
    }
    Expr expr = (this->*rule)();
    --depth_;
    return expr;
  }

  Expr conditional() {
    Expr value = disjunction();
    if (!accept("if")) return value;
    Expr expr = combined(Kind::conditional, std::move(value), disjunction());
    expect("else");
    expr.operands.push_back(nested(&Parser::conditional));
    expr.span = covering(expr.span, previous().span);
    return expr;
  }

  Expr disjunction() {
    Expr expr = conjunction();
    while (accept("or")) expr = combined(Kind::logical_or, std::move(expr), conjunction());
    return expr;
  }

  Expr conjunction() {
    Expr expr = inversion();
    while (accept("and")) expr = combined(Kind::logical_and, std::move(expr), inversion());
    return expr;
  }

  Expr inversion() {
    const Span start = peek().span;
    return accept("not") ? negation(start, nested(&Parser::inversion)) : comparison();
  }

  Expr comparison() {
    Expr first = binary(comparison_level + 1);
    if (accept("in")) return membership(std::move(first));
    if (peek().text == "not" && peek(1).text == "in") {
      position_ += 2;
      const Span start = first.span;
      return negation(start, membership(std::move(first)));
    }
    Expr chain = make_expr(Kind::comparison, first.span);
    chain.operands.push_back(std::move(first));
    size_t operand_start = position_;
    while (const BinaryOperator* found = accept_operator(comparison_level)) {
      refuse_bits_between_comparisons(std::exchange(operand_start, position_), position_ - 1);
      chain.operators.push_back(found->meaning);
      chain.operands.push_back(binary(comparison_level + 1));
    }
    if (chain.operators.empty()) return std::move(chain.operands[0]);
    chain.span = covering(chain.span, previous().span);
    return chain;
  }

  // Rejects `a > 1 & b > 1`. It would parse as the chain `a > (1 & b) > 1`, and silently select the wrong points.
  void refuse_bits_between_comparisons(size_t first, size_t end) const {
    for (int depth = 0; first < end; ++first) {
      const Token& token = tokens_[first];
      if (token.text == "(" || token.text == "[") ++depth;
      if (token.text == ")" || token.text == "]") --depth;
      if (depth > 0 || (token.text != "&" && token.text != "|")) continue;
      throw AmbiguousExpression(
          token.span, fmt::format("write '{}' between comparisons; to work on bits with '{}' here, add parentheses",
                                  token.text == "&" ? "and" : "or", token.text));
    }
  }

  // Rejects a comma that looks like a thousands separator, with no space on either side.
  void refuse_thousands_comma() const {
    const Token& before = previous();
    const std::string_view comma = peek().text;
    const std::string_view after = peek(1).text;
    if (comma != "," || before.text.end() != comma.begin() || comma.end() != after.begin()) return;
    if (splits_thousands(before.text, after))
      throw AmbiguousExpression(peek().span, ambiguous_comma_message(before.text, after.substr(0, 3)));
  }

  Expr membership(Expr candidate) {
    if (!accept("[")) throw InputError(peek().span, "'in' needs a list in brackets: n in [1, 2]");
    Expr expr = make_expr(Kind::member_of, candidate.span);
    expr.operands.push_back(std::move(candidate));
    return with_items(std::move(expr), "]");
  }

  const BinaryOperator* accept_operator(int level) {
    const auto* found = std::ranges::find(binary_operators, peek().text, &BinaryOperator::symbol);
    if (found == binary_operators.end() || found->level != level) return nullptr;
    ++position_;
    return found;
  }

  Expr binary(int level) {
    if (level == unary_level) return unary();
    Expr expr = binary(level + 1);
    while (const BinaryOperator* found = accept_operator(level)) {
      expr = arithmetic(found->meaning, std::move(expr), binary(level + 1));
    }
    return expr;
  }

  Expr unary() {
    const Span start = peek().span;
    if (accept("-")) return arithmetic(Operator::multiply, literal(int64_t{-1}, start), nested(&Parser::unary));
    if (accept("+")) return arithmetic(Operator::multiply, literal(int64_t{1}, start), nested(&Parser::unary));
    Expr base = primary();
    if (accept("[")) {
      base = combined(Kind::subscript, std::move(base), nested(&Parser::conditional));
      expect("]");
      base.span = covering(base.span, previous().span);
    }
    if (accept("**") || accept("^")) return arithmetic(Operator::power, std::move(base), nested(&Parser::unary));
    return base;
  }

  Expr primary() {
    const Token& token = peek();
    if (accept("[")) return with_items(make_expr(Kind::list, token.span), "]");
    if (accept("(")) {
      Expr inner = nested(&Parser::conditional);
      expect(")");
      inner.span = covering(token.span, previous().span);
      return inner;
    }
    if (token.kind == Token::Kind::literal) {
      ++position_;
      Expr expr = literal(token.value, token.span);
      expr.unit = token.unit;
      expr.notation = token.notation;
      return expr;
    }
    if (token.kind != Token::Kind::name || is_expression_keyword(token.text)) unexpected();
    Expr expr = name();
    if (!accept("(")) return expr;
    expr.kind = Kind::call;
    return with_items(std::move(expr), ")");
  }

  // Reads a name. A C type of several words, such as `unsigned long long`, counts as one name.
  Expr name() {
    Expr expr = make_expr(Kind::name, peek().span);
    expr.name = tokens_[position_++].text;
    const Words type_words{"unsigned", "signed", "char", "short", "int", "long"};
    while (peek().kind == Token::Kind::name && contains(type_words, previous().text) &&
           contains(type_words, peek().text)) {
      expr.name += fmt::format(" {}", tokens_[position_++].text);
    }
    expr.span = covering(expr.span, previous().span);
    return expr;
  }

  Expr item(bool may_be_named) {
    if (!may_be_named || peek().kind != Token::Kind::name || peek(1).text != "=") return nested(&Parser::conditional);
    Expr argument = make_expr(Kind::named_argument, peek().span);
    argument.name = peek().text;
    position_ += 2;
    argument.operands.push_back(nested(&Parser::conditional));
    return argument;
  }

  Expr with_items(Expr owner, std::string_view closer) {
    while (!accept(closer)) {
      owner.operands.push_back(item(owner.kind == Kind::call));
      refuse_thousands_comma();
      if (accept(",")) continue;
      expect(closer);
      break;
    }
    owner.span = covering(owner.span, previous().span);
    return owner;
  }

  std::vector<Token> tokens_;
  size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

Expr parse_expression(const ExpressionText& input) { return Parser(input).whole(); }

bool is_expression_keyword(std::string_view word) {
  return word == "if" || word == "else" || word == "and" || word == "or" || word == "not";
}

}  // namespace runner
