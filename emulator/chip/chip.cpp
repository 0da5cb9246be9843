#include "emulator/chip/chip.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <variant>

#include "emulator/error.h"

namespace vaccel {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::uintmax_t kMaxFileBytes = 16 << 10;  // Also bounds the parser's recursion.
constexpr std::string_view kRootPreset = "Ascend910B1";

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kPresets{
#include "chip_presets.inc"
};

struct Field {
  std::string_view section;
  std::string_view key;
  std::variant<std::int64_t Chip::*, double Chip::*> member;
  double min;
  double max;
};

constexpr std::array kFields{
    Field{"cores", "cube", &Chip::cube_cores, 1, 1024},
    Field{"cores", "vector", &Chip::vector_cores, 1, 2048},
    Field{"cores", "frequency_mhz", &Chip::frequency_mhz, 1, 1e5},
    Field{"cores", "cube_fp16_macs_per_cycle", &Chip::cube_fp16_macs_per_cycle, 1, 1e7},
    Field{"cores", "cube_int8_macs_per_cycle", &Chip::cube_int8_macs_per_cycle, 1, 1e7},
    Field{"cores", "cube_fp32_macs_per_cycle", &Chip::cube_fp32_macs_per_cycle, 1, 1e7},
    Field{"cores", "vector_bytes_per_cycle", &Chip::vector_bytes_per_cycle, 1, 1e5},
    Field{"cores", "vector_start_cycles", &Chip::vector_start_cycles, 0, 1e6},
    Field{"cores", "transfer_bytes_per_cycle", &Chip::transfer_bytes_per_cycle, 1, 1e5},
    Field{"cores", "transfer_start_cycles", &Chip::transfer_start_cycles, 0, 1e6},
    Field{"cores", "unified_buffer_kib", &Chip::unified_buffer_kib, 1, 4096},
    Field{"cores", "l1_kib", &Chip::l1_kib, 1, 1 << 14},
    Field{"memory", "capacity_mib", &Chip::capacity_mib, 2, 1 << 18},
    Field{"memory", "l2_mib", &Chip::l2_mib, 0, 1 << 16},
    Field{"memory", "bandwidth_gb_per_s", &Chip::memory_gb_per_s, 0.001, 1e6},
    Field{"links", "host_gb_per_s", &Chip::host_link_gb_per_s, 0.001, 1e6},
    Field{"links", "peer_gb_per_s", &Chip::peer_link_gb_per_s, 0.001, 1e6},
    Field{"overheads", "host_call_ns", &Chip::host_call_ns, 0, 1e9},
    Field{"overheads", "task_ns", &Chip::task_ns, 0, 1e9},
};

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(kPresets, name, &Preset::name);
  return found == kPresets.end() ? nullptr : found;
}

std::string preset_names() {
  std::string names;
  for (const Preset& preset : kPresets) names += concat(names.empty() ? "" : ", ", preset.name);
  return names;
}

template <class... Parts>
[[noreturn]] void reject(const toml::source_region& where, const Parts&... parts) {
  fail(Status::kParseFile, "chip file ", *where.path, ", line ", where.begin.line, ": ", parts...);
}

void read_field(Chip& chip, std::string_view section, std::string_view key,
                const toml::node& node) {
  const auto* field = std::ranges::find_if(
      kFields, [&](const Field& known) { return known.section == section && known.key == key; });
  if (field == kFields.end()) reject(node.source(), "unknown key ", section, '.', key);

  std::visit(
      [&]<class T>(T Chip::* member) {
        const std::optional<T> value = node.is_number() ? node.value<T>() : std::nullopt;
        if (!value || !(*value >= field->min && *value <= field->max)) {
          reject(node.source(), section, '.', key, " must be ",
                 std::is_integral_v<T> ? "a whole number" : "a number", " from ",
                 static_cast<T>(field->min), " to ", static_cast<T>(field->max));
        }
        chip.*member = *value;
      },
      field->member);
}

Chip read_chip(const toml::table& file, bool is_root);

Chip read_preset(const Preset& preset) {
  return read_chip(toml::parse(preset.text, preset.name), preset.name == kRootPreset);
}

Chip read_base(const toml::table& file) {
  const toml::node* base = file.get("base");
  const Preset* preset = find_preset(base ? base->value_or(std::string_view{}) : kRootPreset);
  if (!preset) reject((base ? *base : file).source(), "base must be one of ", preset_names());
  return read_preset(*preset);
}

Chip read_chip(const toml::table& file, bool is_root) {
  const toml::node* version = file.get("version");
  if (!version) reject(file.source(), "`version = ", kFormatVersion, "` is missing");
  if (version->value_exact<std::int64_t>() != kFormatVersion) {
    reject(version->source(), "unknown version; this vaccel reads `version = ", kFormatVersion,
           "`");
  }

  Chip chip = is_root ? Chip{} : read_base(file);
  for (const auto& [key, node] : file) {
    if (key == "name") {
      chip.name = node.value_or(std::string{});
      if (chip.name.empty()) reject(node.source(), "name must be a string that is not empty");
    } else if (const toml::table* section = node.as_table()) {
      for (const auto& [inner, value] : *section) read_field(chip, key.str(), inner.str(), value);
    } else if (key != "version" && key != "base") {
      reject(node.source(), "unknown key ", key.str());
    }
  }
  return chip;
}

}  // namespace

Chip parse_chip(std::string_view text, const std::string& origin) {
  try {
    return read_chip(toml::parse(text, std::string_view(origin)), /*is_root=*/false);
  } catch (const toml::parse_error& error) {
    reject(error.source(), error.description());
  }
}

Chip load_chip(const std::string& name_or_path) {
  if (const Preset* preset = find_preset(name_or_path)) return read_preset(*preset);

  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(name_or_path, error);
  std::ifstream file;
  if (!error) file.open(name_or_path, std::ios::binary);
  if (!file.is_open()) {
    fail(Status::kInvalidFile, '"', name_or_path, "\" is neither a known chip (", preset_names(),
         ") nor a readable chip file");
  }
  if (size > kMaxFileBytes) {
    fail(Status::kInvalidFile, "chip file ", name_or_path, " is larger than the limit of ",
         kMaxFileBytes, " bytes");
  }
  return parse_chip(std::string(std::istreambuf_iterator<char>(file), {}), name_or_path);
}

}  // namespace vaccel
