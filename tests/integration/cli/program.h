#pragma once

#include <sys/types.h>

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "lib/base/files.h"

// Runs the real executable as a person or a script would.
namespace quorate::cli {

struct Launch {
  std::string directory = ".";
  // Beside PATH, which has etcd 3.5, and a HOME and KUBECONFIG that lead nowhere.
  std::map<std::string, std::string> environment = {};
  int columns = 0;         // if set, all three streams are a terminal of this width
  std::string input = {};  // typed, or piped
  std::string executable = QUORATE_EXECUTABLE;
};

struct Ending {
  int code = 0;  // as a shell tells it
  std::string out;
  std::string err;  // on a terminal, it is in `out`
};

inline std::ostream& operator<<(std::ostream& stream, const Ending& ending) {
  return stream << "exit code " << ending.code << "\n" << ending.out << ending.err;
}

class Program {
 public:
  Program(std::vector<std::string> words, const Launch& launch);
  Program(const Program&) = delete;
  ~Program();

  // Until either stream holds the text. Throws if it never does.
  void await(const std::string& text);
  void signal(int number) const;
  Ending finish();

 private:
  // False once both streams have ended.
  bool read_more();

  pid_t id_ = 0;
  Descriptor out_;
  Descriptor err_;
  Ending ending_;
};

inline Ending run_program(std::vector<std::string> words, const Launch& launch = {}) {
  return Program(std::move(words), launch).finish();
}

}  // namespace quorate::cli
