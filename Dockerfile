ARG BUILD_IMAGE=rust:1.95.0-bookworm
ARG RUNTIME_IMAGE=debian:12.11-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /out --target-dir /build && strip /out/bin/vera && rm -rf /build

FROM ${RUNTIME_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/vera /source/deploy/entrypoint.sh /source/deploy/generate-secrets.sh /usr/local/bin/
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 /data /secrets/api /secrets/service /secrets/redis /secrets/grafana
USER 10001:10001
WORKDIR /data
ENV VERA_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["entrypoint.sh"]
CMD ["serve"]
