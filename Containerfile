# docs/install.md has the commands to build and run this.
FROM debian:bookworm-slim AS build
WORKDIR /source
COPY . .
RUN scripts/package host

FROM debian:bookworm-slim
# Radio modules, and any OpenCL driver that is not mounted from the host.
ARG PACKAGES=soapysdr-module-rtlsdr
COPY --from=build /source/build/packages/*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/*.deb libsqlite3-0 ocl-icd-libopencl1 $PACKAGES \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o spectrad -g spectrad -m 0750 /run/spectrad /var/lib/spectrad /var/cache/spectrad
ENV XDG_CACHE_HOME=/var/cache/spectrad
USER spectrad
WORKDIR /var/lib/spectrad
ENTRYPOINT ["spectrad"]
CMD ["run", "/etc/spectrad/spectrad.yaml"]
