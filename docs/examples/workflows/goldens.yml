# Holds each change and release to baselines/. Lockstep is the submodule third_party/lockstep.
name: goldens
on: [push, pull_request, workflow_call]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    container: gcc:16
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2] # no more than there are runs
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Install Lockstep
        run: make -C third_party/lockstep install CFLAGS=-O2
      - run: lockstep golden verify baselines --no-skips --shard "$SHARD" --junit report.xml
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ matrix.shard }}
          path: report.xml
