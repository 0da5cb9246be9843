// What one chip model has and how fast it is. docs/configuration.md describes the file format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace vaccel {

struct Chip {
  std::string name;

  std::int64_t cube_cores = 0;
  std::int64_t vector_cores = 0;
  double frequency_mhz = 0;
  std::int64_t cube_fp16_macs_per_cycle = 0;
  std::int64_t cube_int8_macs_per_cycle = 0;
  std::int64_t cube_fp32_macs_per_cycle = 0;
  std::int64_t vector_bytes_per_cycle = 0;
  std::int64_t vector_start_cycles = 0;
  std::int64_t transfer_bytes_per_cycle = 0;
  std::int64_t transfer_start_cycles = 0;
  std::int64_t unified_buffer_kib = 0;
  std::int64_t l1_kib = 0;

  std::int64_t capacity_mib = 0;
  std::int64_t l2_mib = 0;
  double memory_gb_per_s = 0;

  double host_link_gb_per_s = 0;
  double peer_link_gb_per_s = 0;

  std::int64_t host_call_ns = 0;
  std::int64_t task_ns = 0;

  std::size_t capacity_bytes() const { return static_cast<std::size_t>(capacity_mib) << 20; }
  std::size_t unified_buffer_bytes() const {
    return static_cast<std::size_t>(unified_buffer_kib) << 10;
  }
  std::size_t l2_bytes() const { return static_cast<std::size_t>(l2_mib) << 20; }
};

// Loads a preset by name, or else a chip file. Throws an Error that names the file, line and key.
Chip load_chip(const std::string& name_or_path);

// Parses the text of a chip file. `origin` names it in errors.
Chip parse_chip(std::string_view text, const std::string& origin);

}  // namespace vaccel
