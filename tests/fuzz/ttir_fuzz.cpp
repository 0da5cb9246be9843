// Any text is refused, or lowers to a module that runs safely.

#include <cctype>
#include <random>

#include "../isa/run_briefly.h"
#include "fuzz.h"
#include "isa/triton/lower.h"
#include "ttir_seeds.h"

using namespace vaccel::isa;

namespace {

constexpr triton::Options kOptions{.available = {192 << 10, 512 << 10}};

// Names, numbers and types, whole.
std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" \n\",:()[]{}", at), text.size());
    if (end != at) words.push_back(text.substr(at, end - at));
    at = end + 1;
  }
  return words;
}

char kind_of(std::string_view word) {
  if (word.starts_with("tensor") || word.starts_with('!')) return 't';
  if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) return '0';
  if (word.find('.') != std::string_view::npos) return '.';
  return word.size() <= 3 && word.find_first_of("if") == 0 ? 't' : word.front();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  triton::Lowered lowered;
  try {
    lowered = triton::lower({reinterpret_cast<const char*>(data), size}, kOptions);
  } catch (const triton::CompileError&) {
    return 0;
  }
  if (!lowered.module) return 0;
  std::vector<std::optional<std::uint64_t>> numbers{2, 1, 1};
  for (const std::string_view parameter : lowered.parameters) {
    if (parameter == "pointer") numbers.resize(numbers.size() + 2);
    numbers.emplace_back(parameter == "pointer" ? 4096 : 3);
  }
  run_briefly(std::move(*lowered.module), numbers);
  return 0;
}

// Only libFuzzer defines it, and only libFuzzer calls the function below.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t*, std::size_t, std::size_t);

// Few changes of single bytes get past the parser, so most replace a word with one of its kind.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  static const std::vector<std::string_view> known = [] {
    std::vector<std::string_view> words = words_in(kTtirOtherWords);
    for (const std::string_view body : kTtirBodies)
      std::ranges::copy(words_in(body), std::back_inserter(words));
    return words;
  }();
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const std::vector<std::string_view> words = words_in(text);
  if (words.empty() || random() % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string_view old = words[random() % words.size()];
  for (std::size_t tries = 0; tries < known.size(); ++tries) {
    const std::string_view word = known[random() % known.size()];
    if (kind_of(word) != kind_of(old) || word == old) continue;
    text.replace(static_cast<std::size_t>(old.data() - text.data()), old.size(), word);
    return text.copy(reinterpret_cast<char*>(data), most);
  }
  return LLVMFuzzerMutate(data, size, most);
}

std::vector<std::string> fuzz_seeds() {
  std::vector<std::string> seeds;
  for (const std::string_view body : kTtirBodies) {
    seeds.push_back(vaccel::concat(kTtirHead, body, kTtirTail));
    triton::lower(seeds.back(), kOptions);  // It throws for a seed that has gone stale.
  }
  return seeds;
}
