#include <openssl/crypto.h>

#include "cli/cli.h"

int main(int argc, char** argv) {
  // The executable runs in others' images, whose openssl.cnf may name modules that a static program cannot load.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return quorate::cli::run(argc, argv);
}
