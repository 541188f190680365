# Validates kernel.c on four machines. Lockstep is the submodule third_party/lockstep.
name: kernel
on: [push, pull_request]
permissions:
  contents: read
jobs:
  conform:
    runs-on: ubuntu-latest
    container: gcc:16
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Install Lockstep
        run: make -C third_party/lockstep install CFLAGS=-O2
      - run: cc -std=c23 -O2 -shared -fPIC $(pkg-config --cflags lockstep) kernel.c -o kernel.so
      - run: lockstep conform --engine ./kernel.so --filter matmul --shard "$SHARD" --html report.html
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.shard }}
          path: report.html
