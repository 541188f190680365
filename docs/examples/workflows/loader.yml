# Fuzzes loader.c on four machines. Lockstep is the submodule third_party/lockstep.
name: loader
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SEED: ${{ github.run_number }}${{ matrix.shard }}
      FUZZ_SECONDS: 300
    steps:
      - name: Install the tools
        run: apt-get update && apt-get install -y git make clang-22 libclang-rt-22-dev
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Install Lockstep
        run: make -C third_party/lockstep install CFLAGS=-O2
      - uses: actions/cache@v5
        with:
          path: corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.shard }}-
      - run: clang-22 -std=c23 -g -O1 -fsanitize=fuzzer,address loader.c $(pkg-config --libs lockstep-mutator) -o fuzzer
      - run: lockstep corpus --output corpus --seed "$SEED" --cases 50
      - run: ./fuzzer -seed="$SEED" -max_total_time="$FUZZ_SECONDS" -max_len=16384 corpus
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: findings-${{ matrix.shard }}
          path: |
            crash-*
            leak-*
            oom-*
            timeout-*
