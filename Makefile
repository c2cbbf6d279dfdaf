CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
IMAGE ?= localhost/statuslint:$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PARTS ?= reviews replay lists bundle pods custom events services outage latency commands growth overload install
SCALES ?= 1 10
# `dev` builds soonest, and `test` reuses the build of `make test`.
DEMO_PROFILE ?= dev
RUST_TARGET ?= $(shell rustc --print host-tuple)
BUILD_FOR_TARGET := $(CARGO) build --release --locked --target $(RUST_TARGET)
BUILD_STATIC := RUSTFLAGS="-C target-feature=+crt-static" $(BUILD_FOR_TARGET)

.DEFAULT_GOAL := help
.PHONY: help build static image release demo test e2e bench soak lint check docs manifests certs

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build target/release/statuslint
	$(CARGO) build --release --locked

static: ## Build target/static/statuslint, which needs no system libraries
	$(BUILD_STATIC)
	install -D "$(TARGET)/$(RUST_TARGET)/release/statuslint" "$(TARGET)/static/statuslint"

image: static ## Build target/statuslint-image.tar without a Docker daemon; IMAGE sets its name
	deploy/image.sh "$(TARGET)/static/statuslint" "$(IMAGE)" "$(TARGET)/statuslint-image.tar"

release: ## Write this platform's release to target/artifacts; DOWNLOAD_URL is where krew will find it
	tests/e2e/tools.sh --only "$(TARGET)/e2e" helm
ifeq ($(shell uname -s),Linux)
	$(MAKE) static
else
	$(BUILD_FOR_TARGET)
endif
	rm -rf "$(TARGET)/artifacts"
	PATH="$(TARGET)/e2e/bin:$$PATH" deploy/release/package.sh "$(TARGET)/$(RUST_TARGET)/release/statuslint" "$(IMAGE)" "$(TARGET)/artifacts"
	deploy/release/index.sh "$(TARGET)/artifacts" "$(DOWNLOAD_URL)"

demo: ## Start the webhook, send it four real reviews over TLS, and replay them
	$(CARGO) build --locked --profile $(DEMO_PROFILE) --bin statuslint --example demo
	@"$(TARGET)/debug/examples/demo" "$(TARGET)/debug/statuslint"

test: ## Run every test that needs no cluster
	$(CARGO) test --locked

e2e: ## Test against a real etcd, API server and controller manager
	tests/e2e/tools.sh "$(TARGET)/e2e"
	PATH="$(TARGET)/e2e/bin:$$PATH" $(CARGO) test --locked --test e2e -- --test-threads 1

bench: build static ## Measure beside OPA, jq and kubectl, for over an hour; PARTS and SCALES pick some
	tests/e2e/tools.sh "$(TARGET)/e2e" opa
	$(BUILD_STATIC) --example floor
	install -D "$(TARGET)/$(RUST_TARGET)/release/examples/floor" "$(TARGET)/static/floor"
	PATH="$(TARGET)/e2e/bin:$$PATH" benches/run.py "$(TARGET)" $(PARTS) --scales $(SCALES)

soak: build static ## Send good and bad requests for ten minutes, and watch the memory
	benches/run.py "$(TARGET)" soak

lint: ## Check formatting, clippy with and without the CLI, the API docs, the scripts and the workflows
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets --test e2e -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --no-default-features --no-deps
	.ci/lint-scripts "$(TARGET)/lint"

check: lint test e2e ## Everything that CI runs

docs: ## Regenerate docs/rules.md, the config schema, and what the chart takes from the code
	STATUSLINT_REGENERATE=1 $(CARGO) test --locked --test suite generated::

manifests: ## Regenerate deploy/base from the chart
	tests/e2e/tools.sh --only "$(TARGET)/e2e" helm
	PATH="$(TARGET)/e2e/bin:$$PATH" deploy/render.sh

certs: ## Write development certificates to certs/
	$(CARGO) run --locked --quiet -- certs --out certs
