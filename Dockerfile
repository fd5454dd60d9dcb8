# Any Debian 12 image will do.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY deploy/install-packages deploy/packages.txt /src/deploy/
RUN /src/deploy/install-packages build
COPY CMakeLists.txt /src/
COPY cmake /src/cmake
COPY proto /src/proto
COPY core /src/core
COPY server /src/server
RUN cmake -S /src -B /build -G Ninja -DTOKENFEED_TESTS=OFF \
    && ninja -C /build -j "$(nproc)" tokenfeed \
    && strip /build/tokenfeed

FROM ${BASE}
COPY deploy/install-packages deploy/packages.txt /tmp/deploy/
RUN /tmp/deploy/install-packages run \
    && apt-get clean \
    && rm -rf /tmp/deploy /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --create-home tokenfeed
COPY --from=build /build/tokenfeed /usr/local/bin/
USER 65532:65532
ENV HOME=/home/tokenfeed TOKENFEED_LISTEN=0.0.0.0:50051 TOKENFEED_METRICS_LISTEN=0.0.0.0:9464
EXPOSE 50051 9464
ENTRYPOINT ["tokenfeed"]
CMD ["serve"]
