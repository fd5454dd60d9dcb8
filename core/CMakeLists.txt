# Each module names all that it may use, so dependencies can only point one way.

find_package(absl CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(BZip2 REQUIRED)
find_package(CURL REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(oniguruma REQUIRED IMPORTED_TARGET oniguruma)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

tokenfeed_module(base absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
                 absl::statusor absl::str_format absl::strings absl::synchronization
                 OpenSSL::Crypto)
set_target_properties(tokenfeed_base PROPERTIES UNITY_BUILD OFF) # A test wraps a function of it.
# These include themselves, or take an enum's names into their namespace.
set_source_files_properties(text/kernels.cc chat/jinja/evaluator.cc chat/jinja/expression_parser.cc
                            chat/jinja/lexer.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
tokenfeed_module(text tokenfeed_base hwy::hwy PkgConfig::oniguruma simdjson::simdjson)
tokenfeed_module(tokenizer tokenfeed_text)
tokenfeed_vectorize(tokenfeed_tokenizer)
tokenfeed_module(formats tokenfeed_tokenizer simdjson::simdjson)
tokenfeed_module(chat tokenfeed_formats absl::hash simdjson::simdjson)
tokenfeed_module(chunking tokenfeed_tokenizer)
tokenfeed_module(hub tokenfeed_formats CURL::libcurl)
tokenfeed_module(collation tokenfeed_tokenizer absl::inlined_vector)
tokenfeed_vectorize(tokenfeed_collation)
tokenfeed_module(packing tokenfeed_collation absl::btree)
tokenfeed_vectorize(tokenfeed_packing)
tokenfeed_module(feed tokenfeed_packing absl::time)
tokenfeed_module(storage tokenfeed_base absl::time)
tokenfeed_module(records tokenfeed_storage tokenfeed_text absl::any_invocable)
target_link_libraries(tokenfeed_storage PRIVATE tokenfeed_arrow)
target_link_libraries(tokenfeed_records PRIVATE tokenfeed_arrow BZip2::BZip2 LibLZMA::LibLZMA
                      PkgConfig::zstd ZLIB::ZLIB)
tokenfeed_module(cache tokenfeed_storage PkgConfig::xxhash)
target_compile_definitions(tokenfeed_cache PRIVATE TOKENFEED_VERSION="${PROJECT_VERSION}")
tokenfeed_module(dataset tokenfeed_cache tokenfeed_chat tokenfeed_feed tokenfeed_records)
tokenfeed_vectorize(tokenfeed_dataset)
tokenfeed_module(mixture tokenfeed_dataset)
