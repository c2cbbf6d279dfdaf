FROM rust:1.95 AS build
WORKDIR /build
COPY . .
RUN make static

FROM scratch
COPY --from=build /build/target/static/statuslint /statuslint
USER 65532:65532
ENTRYPOINT ["/statuslint"]
CMD ["serve"]
