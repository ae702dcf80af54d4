#include "runner/experiment/yaml.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "runner/experiment/yaml_mistakes.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

using Kind = Node::Kind;

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const Source& source, Diagnostics& diagnostics) : source_(source), diagnostics_(diagnostics) {}

  [[nodiscard]] NodePointer root() const { return root_; }

  // yaml-cpp's own messages name what its parser missed, which is seldom what the author did.
  [[nodiscard]] InputError explain(const YAML::Exception& error) const {
    const Span where = span_at(error.mark);
    if (auto mistake = find_tab_indentation(where)) return *mistake;
    if (auto mistake = find_tag(where)) return *mistake;
    if (long_quote_) return {*long_quote_, "this quote isn't closed on its line, and what follows isn't valid YAML"};
    if (error.msg == YAML::ErrorMsg::FLOW_END)
      return {where, "invalid YAML: this bracket doesn't match the last one opened"};
    if (error.msg == YAML::ErrorMsg::MAP_VALUE) {
      return {where, "invalid YAML: no key can start here; check the indentation, and quote text that has ': ' in it"};
    }
    if (!open_.empty() && open_.back().flow) {
      const Span opener = open_.back().node->span;
      return {where, fmt::format("invalid YAML: {}; is a comma missing, or the '{}' of line {} left open?", error.msg,
                                 opener.text(), opener.line())};
    }
    return {where, "invalid YAML: " + error.msg};
  }

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = span_at(mark); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp marks a missing value at the token after it, often on a later line. Its key is the better place.
    const bool has_key = !open_.empty() && open_.back().key;
    add(make_node(Kind::null, has_key ? open_.back().key->span : span_at(mark)), anchor);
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
    const std::string& text = source_.text();
    const size_t start = content_start(mark, tag);
    auto node = make_node(Kind::scalar, {&source_, start, 0});
    node->text = value;
    if (text[start] == '"' || text[start] == '\'') {
      const auto end = end_of_quoted(text, start);
      if (!end) throw InputError({&source_, start, 1}, "this quote is never closed");
      node->span = {&source_, start + 1, *end - start - 2};
      if (!long_quote_ && node->span.text().find('\n') != std::string::npos) long_quote_ = Span{&source_, start, 1};
    } else if (text.compare(start, value.size(), value) == 0) {
      node->span.length = value.size();
      if (!open_.empty() && open_.back().flow) check_flow_scalar(*node);
    }
    add(node, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Kind::list, content_start(mark, tag), anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Kind::mapping, content_start(mark, tag), anchor, style);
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

  static std::shared_ptr<Node> make_node(Kind kind, Span span) {
    auto node = std::make_shared<Node>();
    node->kind = kind;
    node->span = span;
    return node;
  }

  [[nodiscard]] Span span_at(const YAML::Mark& mark) const {
    return {&source_, std::min<size_t>(std::max(mark.pos, 0), source_.text().size()), 1};
  }

  // A node's mark is at its anchor, if it has one.
  [[nodiscard]] size_t content_start(const YAML::Mark& mark, const std::string& tag) const {
    const std::string& text = source_.text();
    size_t start = span_at(mark).offset;
    if (text[start] == '&') {
      start = std::min(text.find_first_not_of(" \t\r\n", text.find_first_of(" \t\r\n", start)), text.size());
    }
    if (text[start] == '!' || tag.size() > 1) throw tag_error({&source_, start, 1});
    return start;
  }

  // The pieces that YAML cut off after such a mistake are dropped, or each would get an error of its own.
  void check_flow_scalar(Node& node) {
    if (node.span.offset < dropped_until_) return;
    auto mistake = find_cut_expression(node.span);
    if (!mistake) mistake = find_thousands_comma(node.span);
    if (!mistake) return;
    if (mistake->span.text().find('[') != std::string_view::npos) throw InputError(*mistake);
    diagnostics_.error(mistake->span, mistake->what());
    node.kind = Kind::broken;
    dropped_until_ = mistake->span.offset + mistake->span.length;
  }

  void open(Kind kind, size_t start, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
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
    parent.node->height = std::max(parent.node->height, node->height + 1);
    if (parent.node->height > deepest_yaml) too_deep(parent.node->span);
    if (parent.node->weight > heaviest_yaml) {
      throw InputError(parent.node->span,
                       fmt::format("with aliases followed, the file is past the limit of {} values", heaviest_yaml));
    }
    if (!parent.flow && node->span.offset >= parent.node->span.offset) {
      if (auto mistake = find_tab_indentation(node->span)) throw InputError(*mistake);
    }
    if (parent.node->kind == Kind::list) {
      if (!is_dropped(*node, parent)) parent.node->items.push_back(node);
    } else if (!parent.key) {
      parent.key = node;
    } else {
      add_entry(parent, {std::exchange(parent.key, nullptr), node});
    }
  }

  [[nodiscard]] bool is_dropped(const Node& node, const Collection& parent) const {
    const bool written_here = node.span.offset > parent.node->span.offset;
    return node.kind == Kind::scalar && written_here && node.span.offset < dropped_until_;
  }

  void add_entry(Collection& parent, const Entry& entry) {
    const Node& key = *entry.key;
    if (key.kind == Kind::broken || is_dropped(key, parent)) return;
    if (key.kind != Kind::scalar) return diagnostics_.error(key.span, "a key must be a plain name");
    if (key.text == "<<") {
      const bool several = entry.value->kind == Kind::list;
      for (const NodePointer& mapping : several ? entry.value->items : std::vector{entry.value}) {
        if (mapping->kind != Kind::mapping) diagnostics_.error(key.span, "'<<' merges a mapping, or a list of them");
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
    if (node->kind == Kind::null) return;
    if (root_) throw InputError(document_start_, "a second YAML document starts here; a file holds one experiment");
    root_ = node;
  }

  const Source& source_;
  Diagnostics& diagnostics_;
  NodePointer root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, NodePointer> anchors_;
  Span document_start_;
  std::optional<Span> long_quote_;
  size_t dropped_until_ = 0;
};

}  // namespace

NodePointer parse_yaml(const Source& source, Diagnostics& diagnostics) {
  // yaml-cpp reads a stray comma as endless empty documents, so their number is bounded.
  constexpr int most_documents = 4;
  std::istringstream stream(source.text());
  TreeBuilder builder(source, diagnostics);
  try {
    YAML::Parser parser(stream);
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_documents) throw InputError({&source, 0, 0}, "invalid YAML: stray text at the top level");
    }
  } catch (const YAML::Exception& error) {
    throw builder.explain(error);
  }
  if (!builder.root()) throw InputError({&source, 0, 0}, "the file is empty");
  return builder.root();
}

}  // namespace runner
