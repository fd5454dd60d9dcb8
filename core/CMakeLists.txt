# Each module names all that it may use, so dependencies can only point one way.

find_package(absl CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(oniguruma REQUIRED IMPORTED_TARGET oniguruma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

tokenfeed_module(base absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
                 absl::statusor absl::str_format absl::strings absl::synchronization
                 OpenSSL::Crypto)
tokenfeed_module(text tokenfeed_base hwy::hwy PkgConfig::oniguruma simdjson::simdjson)
tokenfeed_module(tokenizer tokenfeed_text)
tokenfeed_vectorize(tokenfeed_tokenizer)
tokenfeed_module(formats tokenfeed_tokenizer simdjson::simdjson)
tokenfeed_module(chat tokenfeed_formats absl::hash simdjson::simdjson)
tokenfeed_module(hub tokenfeed_formats CURL::libcurl)
tokenfeed_module(collation tokenfeed_tokenizer absl::inlined_vector)
tokenfeed_vectorize(tokenfeed_collation)
tokenfeed_module(packing tokenfeed_collation absl::btree)
tokenfeed_vectorize(tokenfeed_packing)
tokenfeed_module(feed tokenfeed_packing absl::time)
tokenfeed_module(dataset tokenfeed_feed absl::any_invocable LibLZMA::LibLZMA PkgConfig::zstd
                 simdjson::simdjson ZLIB::ZLIB)
target_compile_definitions(tokenfeed_dataset PRIVATE TOKENFEED_VERSION="${PROJECT_VERSION}")
tokenfeed_vectorize(tokenfeed_dataset)
