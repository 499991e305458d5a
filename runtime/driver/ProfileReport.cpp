#include "driver/ProfileReport.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

namespace croton::rt {
namespace {

template <class... Values>
std::string format(const char *pattern, Values... values) {
  std::string text(std::snprintf(nullptr, 0, pattern, values...), '\0');
  std::snprintf(text.data(), text.size() + 1, pattern, values...);
  return text;
}

/// Picks the unit, each a thousand times the last, that leaves three digits.
std::string formatScaled(double value,
                         std::initializer_list<const char *> units) {
  const auto *unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit)
    value /= 1000;
  int decimals = unit == units.begin() || value >= 99.95 ? 0
                 : value >= 9.995                        ? 1
                                                         : 2;
  return format("%.*f %s", decimals, value, *unit);
}

/// Exactly `width` characters of UTF-8, with "..." where some were dropped.
std::string fit(const std::string &text, size_t width, bool keepEnd) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < text.size(); ++i)
    if ((text[i] & 0xC0) != 0x80)
      starts.push_back(i);
  std::string result = text;
  if (starts.size() <= width)
    result.append(width - starts.size(), ' ');
  else if (keepEnd)
    result = "..." + text.substr(starts[starts.size() - (width - 3)]);
  else
    result = text.substr(0, starts[width - 3]) + "...";
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < ' '; },
      ' ');
  return result;
}

class TablePrinter {
public:
  explicit TablePrinter(const CrotonProfile &profile) : profile(profile) {
    for (int row = 0; row < profile.op_count; ++row)
      if (profile.ops[row].calls > 0)
        children[profile.ops[row].parent].push_back(row);
  }

  std::string print() {
    text = format("Profile of %lld %s on %s: %s",
                  static_cast<long long>(profile.calls),
                  profile.calls == 1 ? "call" : "calls", profile.target,
                  formatSeconds(profile.seconds).c_str());
    if (profile.calls > 1)
      text +=
          ", " +
          formatSeconds(profile.seconds / static_cast<double>(profile.calls)) +
          " a call";
    text += ", in an arena of " +
            formatScaled(static_cast<double>(profile.arena_bytes),
                         {"bytes", "kB", "MB", "GB"}) +
            "\n\n";
    addLine("time", "share", "calls", "GFLOP/s", "op", "source");
    addLevel(-1, profile.seconds, "");
    return text;
  }

private:
  /// Past this many rows of one level, those with a small share are summed.
  static constexpr size_t alwaysShown = 8;
  static constexpr double smallShare = 0.005;

  void addLevel(int parent, double seconds, const std::string &indent) {
    std::vector<int> &rows = children[parent];
    std::sort(rows.begin(), rows.end(), [&](int a, int b) {
      return std::pair(-profile.ops[a].seconds, a) <
             std::pair(-profile.ops[b].seconds, b);
    });
    CrotonOpProfile rest{};
    size_t shown = 0;
    for (int row : rows) {
      const CrotonOpProfile &op = profile.ops[row];
      seconds -= op.seconds;
      if (shown >= alwaysShown && op.seconds <= smallShare * profile.seconds &&
          shown + 1 < rows.size()) {
        rest.seconds += op.seconds;
        rest.calls += op.calls;
        continue;
      }
      ++shown;
      addRow(op, indent + op.name, op.location);
      if (children.count(row))
        addLevel(row, op.seconds, indent + "  ");
    }
    if (shown < rows.size())
      addRow(rest, indent + format("(%zu more ops)", rows.size() - shown), "");
    CrotonOpProfile overhead{};
    overhead.seconds = std::max(seconds, 0.0);
    addRow(overhead,
           indent + (parent < 0 ? "(outside the ops)" : "(loop overhead)"), "");
  }

  void addRow(const CrotonOpProfile &op, const std::string &name,
              const std::string &location) {
    double share = profile.seconds > 0 ? op.seconds / profile.seconds : 0;
    addLine(formatSeconds(op.seconds), format("%.1f%%", 100 * share),
            op.calls > 0 ? std::to_string(op.calls) : "",
            op.flops > 0 && op.seconds > 0
                ? format("%.1f", op.flops / op.seconds / 1e9)
                : "",
            name, location.substr(location.rfind('/') + 1));
  }

  void addLine(const std::string &time, const std::string &share,
               const std::string &calls, const std::string &rate,
               const std::string &name, const std::string &location) {
    std::string line = format("%8s %6s %10s %8s  ", time.c_str(), share.c_str(),
                              calls.c_str(), rate.c_str()) +
                       fit(name, 42, false) + " " + fit(location, 20, true);
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }

  const CrotonProfile &profile;
  std::map<int, std::vector<int>> children;
  std::string text;
};

std::string jsonString(const std::string &text) {
  std::string result = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
      result += format("\\u%04x", c);
    else
      result += c;
  }
  return result + "\"";
}

/// Ops name their scan, so scans that share a name are numbered.
std::vector<std::string> distinctNames(const CrotonProfile &profile) {
  std::vector<std::string> names;
  std::map<std::string, int> scans;
  for (int row = 0; row < profile.op_count; ++row) {
    std::string &name = names.emplace_back(profile.ops[row].name);
    if (profile.ops[row].kind != std::string("scan"))
      continue;
    if (int count = ++scans[name]; count > 1)
      name += " #" + std::to_string(count);
  }
  return names;
}

} // namespace

std::string formatSeconds(double seconds) {
  return formatScaled(seconds * 1e9, {"ns", "us", "ms", "s"});
}

std::string formatProfile(const CrotonProfile &profile) {
  return TablePrinter(profile).print();
}

std::string formatProfileJson(const CrotonProfile &profile) {
  std::vector<std::string> names = distinctNames(profile);
  std::string text = format(
      R"({"target": "%s", "calls": %lld, "seconds": %.9g, "arena_bytes": %lld, )"
      R"("ops": [)",
      profile.target, static_cast<long long>(profile.calls), profile.seconds,
      static_cast<long long>(profile.arena_bytes));
  for (int row = 0; row < profile.op_count; ++row) {
    const CrotonOpProfile &op = profile.ops[row];
    std::string parent = op.parent < 0 ? "null" : jsonString(names[op.parent]);
    text += row ? ",\n  " : "\n  ";
    text +=
        format(R"({"name": %s, "kind": "%s", "seconds": %.9g, "calls": %lld, )"
               R"("flops": %.0f, "bytes": %.0f, "location": %s, "parent": %s})",
               jsonString(names[row]).c_str(), op.kind, op.seconds,
               static_cast<long long>(op.calls), op.flops, op.bytes,
               jsonString(op.location).c_str(), parent.c_str());
  }
  return text + "\n]}\n";
}

} // namespace croton::rt
