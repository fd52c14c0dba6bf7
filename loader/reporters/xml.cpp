#include "loader/reporters/xml.h"

#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {

void XmlWriter::end_start_tag() {
  if (std::exchange(in_start_tag_, false))
    text_ += ">\n";
}

void XmlWriter::open(llvm::StringRef element) {
  end_start_tag();
  indent();
  text_ += "<" + open_.emplace_back(element);
  in_start_tag_ = true;
  attributes_.clear();
}

void XmlWriter::attribute(llvm::StringRef name, llvm::StringRef value) {
  if (!attributes_.insert(name).second)
    return;
  text_ += " " + name.str() + "=\"";
  for (char c : well_formed(value)) {
    switch (c) {
    case '<': text_ += "&lt;"; break;
    case '>': text_ += "&gt;"; break;
    case '&': text_ += "&amp;"; break;
    case '"': text_ += "&quot;"; break;
    case '\'': text_ += "&apos;"; break;
    case '\t': text_ += "&#x09;"; break;
    case '\n': text_ += "&#x0A;"; break;
    case '\r': text_ += "&#x0D;"; break;
    default: text_ += c;
    }
  }
  text_ += '"';
}

void XmlWriter::close(llvm::StringRef empty_end) {
  const std::string element = std::move(open_.back());
  open_.pop_back();
  if (in_start_tag_ && !empty_end.empty()) {
    text_ += empty_end;
  } else {
    end_start_tag();
    indent();
    text_ += "</" + element + ">";
  }
  text_ += '\n';
  in_start_tag_ = false;
}

void XmlWriter::close_with_text(llvm::StringRef text) {
  const std::string cleaned = well_formed(text);
  close("><![CDATA[" + llvm::join(llvm::split(cleaned, "]]>"), "]]>]]&gt;<![CDATA[") + "]]></" +
        open_.back() + ">");
}

} // namespace gridtest::loader
