if openssl_dep.found()
  test_files += ['tls/certificates.cpp', 'tls/closing.cpp', 'tls/tls_stream.cpp']
endif
