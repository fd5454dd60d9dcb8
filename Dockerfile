# Any Debian 12 image will do.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY deploy/install-packages deploy/packages.txt /src/deploy/
# The image's libraries are copied from this stage, so it takes Debian's security updates.
RUN /src/deploy/install-packages build && DEBIAN_FRONTEND=noninteractive apt-get -qq -y upgrade
COPY deploy/hide_bundled.py deploy/install-arrow /src/deploy/
RUN /src/deploy/install-arrow /src/build/arrow
COPY CMakeLists.txt /src/
COPY cmake /src/cmake
COPY proto /src/proto
COPY core /src/core
COPY server /src/server
RUN cmake -S /src -B /build -G Ninja -DTOKENFEED_TESTS=OFF && ninja -C /build -j "$(nproc)" tokenfeed
COPY deploy/assemble-root /src/deploy/
RUN /src/deploy/assemble-root /build /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/bin \
    XDG_CACHE_HOME=/cache \
    TOKENFEED_LISTEN=0.0.0.0:50051 \
    TOKENFEED_HEALTH_LISTEN=127.0.0.1:50052 \
    TOKENFEED_METRICS_LISTEN=0.0.0.0:9464
VOLUME /cache
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["tokenfeed", "health"]
ENTRYPOINT ["tokenfeed"]
CMD ["serve"]
