if openssl_dep.found()
  test_files += ['tls/tls_stream.cpp']
endif
