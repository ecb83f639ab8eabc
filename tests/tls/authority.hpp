#pragma once

#include <gyre/tls.hpp>
#include "tls/openssl.hpp"

#include <openssl/pem.h>

#include <string>

namespace testing {

/// A certificate authority that lives for one test.
class authority {
 public:
  struct days {
    double from = -1;
    double until = 1;
  };

  /// A root, or an intermediate below `parent`.
  explicit authority(const char* name = "Test root", const authority* parent = nullptr)
      : key_(new_key()), certificate_(unsigned_certificate(name, *key_, {-1, 1})) {
    extend(*certificate_, NID_basic_constraints, "critical,CA:TRUE");
    (parent != nullptr ? *parent : *this).sign(*certificate_);
  }

  [[nodiscard]] gyre::pem certificate() const { return to_pem(PEM_write_bio_X509, certificate_.get()); }

  /// `names` is in OpenSSL's form. `valid` counts from today. A passphrase encrypts the key.
  [[nodiscard]] gyre::tls_identity issue(const char* subject = "server",
                                         const char* names = "DNS:localhost,IP:127.0.0.1", days valid = {-1, 1},
                                         std::string passphrase = {}) const {
    const auto key = new_key();
    const auto made = unsigned_certificate(subject, *key, valid);
    extend(*made, NID_subject_alt_name, names);
    sign(*made);
    const EVP_CIPHER* cipher = passphrase.empty() ? nullptr : EVP_aes_128_cbc();
    return {to_pem(PEM_write_bio_X509, made.get()),
            to_pem(PEM_write_bio_PrivateKey, key.get(), cipher, nullptr, 0, nullptr, passphrase.data()), passphrase};
  }

 private:
  template <class T>
  using owned = gyre::detail::openssl_ptr<T>;

  static owned<EVP_PKEY> new_key() { return gyre::detail::own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")); }

  static owned<X509> unsigned_certificate(const char* subject, EVP_PKEY& key, days valid) {
    static long serial = 0;
    auto made = gyre::detail::own(X509_new());
    X509_set_version(made.get(), X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(made.get()), ++serial);
    X509_gmtime_adj(X509_getm_notBefore(made.get()), static_cast<long>(valid.from * 86'400));
    X509_gmtime_adj(X509_getm_notAfter(made.get()), static_cast<long>(valid.until * 86'400));
    X509_NAME* name = X509_NAME_new();
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_UTF8, reinterpret_cast<const unsigned char*>(subject), -1, -1, 0);
    X509_set_subject_name(made.get(), name);
    X509_NAME_free(name);
    X509_set_pubkey(made.get(), &key);
    return made;
  }

  static void extend(X509& certificate, int kind, const char* value) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value);
    X509_add_ext(&certificate, extension, -1);
    X509_EXTENSION_free(extension);
  }

  void sign(X509& certificate) const {
    X509_set_issuer_name(&certificate, X509_get_subject_name(certificate_.get()));
    X509_sign(&certificate, key_.get(), EVP_sha256());
  }

  template <class Write, class... Args>
  static gyre::pem to_pem(Write write, Args... args) {
    const auto sink = gyre::detail::own(BIO_new(BIO_s_mem()));
    write(sink.get(), args...);
    char* text = nullptr;
    const long size = BIO_get_mem_data(sink.get(), &text);
    return gyre::pem::from_text({text, text + size});
  }

  owned<EVP_PKEY> key_;
  owned<X509> certificate_;
};

}  // namespace testing
