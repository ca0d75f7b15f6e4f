# `make image` builds the same image with no container engine.
FROM debian:12 AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
COPY . .
RUN make build && strip build/quorate

FROM scratch
COPY --from=build /src/build/quorate /quorate
USER 65532:65532
ENTRYPOINT ["/quorate"]
