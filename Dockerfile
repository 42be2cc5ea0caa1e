ARG BASE=docker.io/library/debian:13-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
# The Makefile lists the packages: librdkafka, PCRE2, libcrypto, RocksDB and the rest. Installing
# them first keeps this layer when sources change.
COPY Makefile ./
COPY deploy/rules.mk deploy/install-packages deploy/
COPY service/base/version.h service/base/
RUN make packages-deb
COPY . .
RUN make deb

FROM ${BASE}
LABEL org.opencontainers.image.title="avroweld" \
      org.opencontainers.image.description="Merges, appends and enriches Avro topics on Kafka"
COPY --from=build /src/build/avroweld_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/avroweld_*.deb \
    && apt-get clean \
    && rm -rf /tmp/avroweld_*.deb /var/lib/apt/lists/*
# A number, because Kubernetes cannot verify runAsNonRoot for a name.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/bin/avroweld"]
CMD ["--help"]
