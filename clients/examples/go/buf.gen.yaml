# Generates tokenfeed's Go stubs into gen/tokenfeed/v1. Copy it beside the go.mod of any module, and run there:
#
#   buf generate PATH/TO/tokenfeed/proto
version: v2
managed:
  enabled: true
  override:
    # Your module's name, then /gen. The stubs are one package and build under any prefix, but code that is generated
    # from other .proto files imports them by it.
    - file_option: go_package_prefix
      value: example.com/windows/gen
plugins:
  - local: protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
