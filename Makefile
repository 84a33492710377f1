.PHONY: run build check test test-all soak test-windows dist test-dist lint lint-platforms bench generated bin

# make run ARGS='-c' passes arguments to pi.
run: build
	@scripts/run.sh $(ARGS)

build:
	cargo build --release --locked --target-dir target

# Formats, lints, and runs the quick tests.
check:
	scripts/check.sh

# Every behaviour once, on the newest pi.
test:
	scripts/test-once.sh

# Adds the full fault sweeps, the release build in the other pis, the ways to install it, the newest and the oldest
# tools, and a Mac's disk.
test-all: test
	FULL_SWEEPS=1 scripts/test.sh
	PI_VERSIONS='1.11.0 1.0.3' ./e2e-test.sh
	SCENARIOS=slow ./e2e-test.sh tests/e2e/install.test.mjs
	scripts/test-oldest.sh
	scripts/test-mac-disk.sh

lint:
	scripts/lint.sh
	scripts/lint-workflows.sh

lint-platforms:
	scripts/lint-platforms.sh
	scripts/check-min-rust.sh

# make bench ROWS='cwd ls' measures only those.
bench: build
	scripts/bench.sh $(ROWS)

# What `npm pack` puts into the package.
bin: build
	mkdir -p bin
	cp target/release/pi-cwd$(if $(filter Windows_NT,$(OS)),.exe) bin/

# make soak SECONDS=600 SEED=7
soak: build
	scripts/soak.sh $(or $(SECONDS),60) $(or $(SEED),1)

# After a change to src/helper/protocol/ or to the extension.
generated:
	WRITE_PROTOCOL=1 cargo test --locked --bin pi-cwd protocol
	scripts/bundle.sh

# make test-windows ARGS=--short runs only a live move and a shell move.
test-windows:
	scripts/test-windows.sh $(ARGS)

# The npm package and the archives for every system, in dist/.
dist:
	scripts/dist.sh

test-dist: dist
	scripts/test-dist.sh
