FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:bookworm-slim
# Only `byoo probe` talks to anything outside the container.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/bin/byoo /usr/local/bin/byoo
USER nobody
WORKDIR /tmp
ENTRYPOINT ["byoo"]
CMD ["run"]
