#include "runner/experiment/yaml.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "runner/experiment/yaml_escapes.hpp"
#include "runner/experiment/yaml_mistakes.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

constexpr size_t most_bytes_read_again = 500'000;

// YAML has split what the author meant as one value, such as `min(n, 8)` inside [...].
struct CutValue : InputError {
  CutValue(const InputError& mistake, size_t value_offset) : InputError(mistake), offset(value_offset) {}
  size_t offset;
};

// yaml-cpp has stopped at an escape that isn't a whole character, such as half of a surrogate pair.
struct HalfCharacter : InputError {
  explicit HalfCharacter(Span escape)
      : InputError(escape, "this escape isn't a character, or is only half of one; write the character itself") {}
};

// Whether this is a tag such as !!str, which YAML libraries write. These are accepted and ignored, since each key
// decides how its value is read.
bool is_standard_tag(std::string_view tag) {
  constexpr std::string_view prefix = "tag:yaml.org,2002:";
  return tag.starts_with(prefix) &&
         contains({"str", "int", "float", "bool", "null", "seq", "map"}, tag.substr(prefix.size()));
}

// Builds the tree from yaml-cpp's parser events.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const Source& source, const std::set<size_t>& broken_at, Diagnostics& diagnostics)
      : source_(source), broken_at_(broken_at), diagnostics_(diagnostics) {}

  [[nodiscard]] NodePointer root() const { return root_; }

  // Turns a yaml-cpp error into ours. Its messages say what its parser expected, which seldom names the author's
  // mistake.
  [[nodiscard]] InputError explain(const YAML::Exception& error) const {
    const Span where = span_at(error.mark);
    if (auto mistake = find_tab_indentation(where)) return *mistake;
    if (auto mistake = find_tag(where)) return *mistake;
    if (auto mistake = find_code_fence(where)) return *mistake;
    if (long_quote_) return {*long_quote_, "this quote isn't closed on its line, and what follows isn't valid YAML"};
    if (error.msg == YAML::ErrorMsg::FLOW_END)
      return {where, "invalid YAML: this bracket doesn't match the last one opened"};
    if (error.msg == YAML::ErrorMsg::MAP_VALUE) {
      return {where, "invalid YAML: no key can start here; check the indentation, and quote text that has ': ' in it"};
    }
    if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR))
      return {where, "YAML takes '*' for an alias, and no '&' above declares this name"};
    if (!open_.empty() && open_.back().flow) {
      const Span opener = open_.back().node->span;
      return {where, fmt::format("invalid YAML: {}; is a comma missing, or the '{}' of line {} left open?", error.msg,
                                 opener.text(), opener.line())};
    }
    return find_text_after_quote(where).value_or(InputError(where, "invalid YAML: " + error.msg));
  }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = span_at(mark); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp places a missing value at the next token, often on a later line. Errors should point at its key instead.
    const bool has_key = !open_.empty() && open_.back().key;
    add(make_node(Node::Kind::null, has_key ? open_.back().key->span : span_at(mark)), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw InputError(span_at(mark), "this alias is inside its own anchor: a cycle, past any limit on nesting");
    }
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (is_standard_tag(tag) && tag.ends_with(":null")) return OnNull(mark, anchor);
    const std::string& text = source_.text();
    const size_t start = content_start(mark, tag);
    auto node = make_node(Node::Kind::scalar, {&source_, start, 0});
    node->text = with_escapes_as_utf8(value);
    node->text_bytes = value.size();
    if (broken_at_.contains(start)) {
      node->kind = Node::Kind::broken;
    } else if (text[start] == '"' || text[start] == '\'') {
      const auto end = end_of_quoted(text, start);
      if (!end) throw InputError({&source_, start, 1}, "this quote is never closed");
      node->span = {&source_, start + 1, *end - start - 2};
      if (!long_quote_ && node->span.text().find('\n') != std::string::npos) long_quote_ = Span{&source_, start, 1};
    } else if (text.compare(start, value.size(), value) == 0) {
      node->span.length = value.size();
      if (!open_.empty() && open_.back().flow) check_flow_scalar(node->span);
    } else if (text[start] != '|' && text[start] != '>' && !open_.empty() && !open_.back().flow) {
      if (auto mistake = find_swallowed_item(node->span, open_.back().node->kind == Node::Kind::list))
        throw InputError(*mistake);
    }
    add(node, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Node::Kind::list, content_start(mark, tag), anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Node::Kind::mapping, content_start(mark, tag), anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool flow = false;
    NodePointer key;
    std::map<std::string, Span> keys;
    std::vector<NodePointer> merged;
  };

  static std::shared_ptr<Node> make_node(Node::Kind kind, Span span) {
    auto node = std::make_shared<Node>();
    node->kind = kind;
    node->span = span;
    return node;
  }

  [[nodiscard]] Span span_at(const YAML::Mark& mark) const {
    return {&source_, std::min<size_t>(std::max(mark.pos, 0), source_.text().size()), 1};
  }

  // The offset of a node's own text. yaml-cpp's mark points at the node's anchor or tag if it has one, and at the first
  // key of a block mapping.
  [[nodiscard]] size_t content_start(const YAML::Mark& mark, const std::string& tag) const {
    const std::string& text = source_.text();
    size_t start = span_at(mark).offset;
    const bool has_other_tag = tag.size() > 1 && !is_standard_tag(tag);
    while (text[start] == '&' || (!has_other_tag && starts_standard_tag(std::string_view(text).substr(start))))
      start = std::min(text.find_first_not_of(" \t\r\n", text.find_first_of(" \t\r\n", start)), text.size());
    if (text[start] == '!' || has_other_tag) throw tag_error({&source_, start, 1});
    return start;
  }

  static void check_flow_scalar(Span scalar) {
    if (const auto mistake = find_cut_expression(scalar)) throw CutValue(*mistake, scalar.offset);
    if (const auto mistake = find_thousands_comma(scalar)) throw CutValue(*mistake, scalar.offset);
  }

  void open(Node::Kind kind, size_t start, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    Collection& collection = open_.emplace_back();
    collection.node = make_node(kind, {&source_, start, 1});
    collection.anchor = anchor;
    collection.flow = style == YAML::EmitterStyle::Flow;
    if (open_.size() > deepest_yaml) too_deep(collection.node->span);
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const NodePointer& mapping : done.merged) {
      for (const Entry& entry : mapping->entries) {
        if (done.keys.emplace(entry.key->text, entry.key->span).second) done.node->entries.push_back(entry);
      }
    }
    add(done.node, done.anchor);
  }

  [[noreturn]] static void too_deep(Span span) {
    throw InputError(span, fmt::format("the file nests past the limit of {} levels", deepest_yaml));
  }

  void add(const NodePointer& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) return finish_document(node);
    Collection& parent = open_.back();
    parent.node->weight += node->weight;
    parent.node->text_bytes += node->text_bytes;
    parent.node->height = std::max(parent.node->height, node->height + 1);
    if (parent.node->height > deepest_yaml) too_deep(parent.node->span);
    if (parent.node->weight > heaviest_yaml) {
      throw InputError(parent.node->span,
                       fmt::format("with aliases followed, the file is past the limit of {} values", heaviest_yaml));
    }
    if (parent.node->text_bytes > most_yaml_text_bytes) {
      throw InputError(parent.node->span, fmt::format("with aliases followed, the file is past the limit of {} MiB",
                                                      most_yaml_text_bytes >> 20U));
    }
    if (!parent.flow && node->span.offset >= parent.node->span.offset) {
      if (auto mistake = find_tab_indentation(node->span)) throw InputError(*mistake);
    }
    if (parent.node->kind == Node::Kind::list) {
      parent.node->items.push_back(node);
    } else if (!parent.key) {
      parent.key = node;
    } else {
      add_entry(parent, {std::exchange(parent.key, nullptr), node});
    }
  }

  void add_entry(Collection& parent, const Entry& entry) {
    const Node& key = *entry.key;
    if (key.kind == Node::Kind::broken) return;
    if (key.kind != Node::Kind::scalar) return diagnostics_.error(key.span, "a key must be a plain name");
    if (key.text == "<<") {
      const bool several = entry.value->kind == Node::Kind::list;
      for (const NodePointer& mapping : several ? entry.value->items : std::vector{entry.value}) {
        if (mapping->kind != Node::Kind::mapping)
          diagnostics_.error(key.span, "'<<' merges a mapping, or a list of them");
        parent.merged.push_back(mapping);
      }
      return;
    }
    const auto [first, added] = parent.keys.emplace(key.text, key.span);
    if (added) return parent.node->entries.push_back(entry);
    diagnostics_.error(key.span, fmt::format("'{}' is given twice, on line {} and on line {}", key.text,
                                             first->second.line(), key.span.line()));
  }

  void finish_document(const NodePointer& node) {
    if (node->kind == Node::Kind::null) return;
    if (root_) throw InputError(document_start_, "a second YAML document starts here; a file holds one experiment");
    root_ = node;
  }

  const Source& source_;
  const std::set<size_t>& broken_at_;
  Diagnostics& diagnostics_;
  NodePointer root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, NodePointer> anchors_;
  Span document_start_;
  std::optional<Span> long_quote_;
};

NodePointer read_tree(const Source& source, const std::string& text, const std::set<size_t>& broken_at,
                      Diagnostics& diagnostics) {
  // yaml-cpp reads a stray comma as endless empty documents, so their number is bounded.
  constexpr int most_documents = 4;
  std::istringstream stream(text);
  TreeBuilder builder(source, broken_at, diagnostics);
  try {
    YAML::Parser parser(stream);
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_documents) throw InputError({&source, 0, 0}, "invalid YAML: stray text at the top level");
    }
  } catch (const YAML::Exception& error) {
    if (error.msg.starts_with(YAML::ErrorMsg::INVALID_UNICODE)) {
      // yaml-cpp's mark points just past the escape.
      const auto end = static_cast<size_t>(error.mark.pos);
      const size_t start = text.rfind('\\', end - 1);
      throw HalfCharacter({&source, start, end - start});
    }
    throw builder.explain(error);
  }
  if (!builder.root()) throw InputError({&source, 0, 0}, "the file is empty");
  return builder.root();
}

}  // namespace

// The text may be parsed several times. A value that YAML split is reported and blanked out, so that the next attempt
// finds the file's other errors. Surrogate pairs are also repaired between attempts, since only the parser knows which
// text is in double quotes.
NodePointer parse_yaml(const Source& source, Diagnostics& diagnostics) {
  std::string text = source.text();
  std::set<size_t> broken_at;
  for (size_t bytes_read = text.size();; bytes_read += text.size()) {
    try {
      return read_tree(source, text, broken_at, diagnostics);
    } catch (const CutValue& cut) {
      if (bytes_read > most_bytes_read_again) throw;
      diagnostics.error(cut.span, cut.what());
      const size_t length = cut.span.offset + cut.span.length - cut.offset;
      text.replace(cut.offset, length, length, '_');
      broken_at.insert(cut.offset);
    } catch (const HalfCharacter& half) {
      if (bytes_read > most_bytes_read_again || !join_surrogate_pairs(text, half.span.offset)) throw;
    }
  }
}

}  // namespace runner
